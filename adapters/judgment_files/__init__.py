"""ciphe's own format for answers: one judgment to a line of JSON, or to a row of a table."""

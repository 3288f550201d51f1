"""Tables of graded ratings by document, which models gave elsewhere."""

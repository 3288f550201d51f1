"""A stored study's answers as scores, reports and files."""

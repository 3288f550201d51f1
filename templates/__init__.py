"""Jinja pages, the report, and their static files."""

"""Erasing answers and outside ids, and knowing when that may and must be done."""

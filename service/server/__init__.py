"""The production server, and the duties that run beside it."""

"""A stored study: creating it, changing it, and saying how it stands."""

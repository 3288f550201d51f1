"""What use cases raise. Only the web layer turns these into status codes."""

from ciphe.errors import CipheError


class NotFound(CipheError):
    pass


class Conflict(CipheError):
    """The request is well formed, but the present state rules it out."""


class StorageUnavailable(CipheError):
    """The database could not be reached or written to. Trying again is safe."""

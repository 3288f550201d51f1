"""The JSON API. `endpoint` guards, checks and describes each of the `views`."""

from service.web.api import views  # noqa: F401  (It adds its endpoints to the blueprint.)
from service.web.api.endpoint import PREFIX, blueprint, failed

__all__ = ["PREFIX", "blueprint", "failed"]

"""The JSON API. `endpoint` guards, checks and describes each of the `views`."""

from ciphe.service.web.api import views  # noqa: F401  (It adds its endpoints to the blueprint.)
from ciphe.service.web.api.endpoint import PREFIX, failed, install

__all__ = ["PREFIX", "failed", "install"]

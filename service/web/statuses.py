"""The status code that answers each error of a use case."""

from ciphe.errors import CipheError
from ciphe.service.admins.login_throttle import Throttled
from ciphe.service.errors import Conflict, NotFound, StorageUnavailable
from ciphe.service.jobs.runner import Unfinished

_STATUSES = {NotFound: 404, Conflict: 409, Throttled: 429, StorageUnavailable: 503, Unfinished: 503}


def of(error: CipheError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)

"""Every view declares who may use it. A test fails for any that does not."""

from collections.abc import Callable
from typing import Any, TypeVar

View = TypeVar("View", bound=Callable[..., Any])


def declare(view: View, guard: str) -> View:
    """Mark a view as guarded. For decorators that do the checking."""
    view.__dict__["guard"] = guard
    return view


def public(reason: str) -> Callable[[View], View]:
    return lambda view: declare(view, f"public: {reason}")

"""Errors whose message is written for the user, and is shown without a traceback."""

from typing import Literal, NamedTuple


class Remedy(NamedTuple):
    """The end of an error's message that says what to do, in the terms of each interface."""

    command: str
    python: str
    dashboard: str | None = None
    """By default, the command's words."""


class CipheError(Exception):
    """Something the user can put right. As a string, it is worded for Python."""

    def __init__(self, *args: object, remedy: Remedy | None = None) -> None:
        super().__init__(*args)
        self.remedy = remedy

    def __str__(self) -> str:
        return self.worded_for("python")

    def worded_for(self, interface: Literal["command", "python", "dashboard"]) -> str:
        """Return the message, followed by the remedy if there is one."""
        if self.remedy is None:
            return self._message()
        return f"{self._message()} {getattr(self.remedy, interface) or self.remedy.command}"

    def _message(self) -> str:
        return super().__str__()


class InputError(CipheError):
    """A file or setting that cannot be used. The message names the place, then the cause."""

    def __init__(
        self, cause: str, file: str | None = None, row: int | None = None, *, remedy: Remedy | None = None
    ) -> None:
        super().__init__(cause, file, row, remedy=remedy)
        self.cause = cause
        self.file = file
        self.row = row

    def _message(self) -> str:
        place = ", ".join(part for part in (self.file, self.row and f"row {self.row}") if part)
        return f"{place}: {self.cause}" if place else self.cause


class SettingError(InputError):
    """A setting that cannot be used. `key` is its path in the study file, such as `survey.title`."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key} {problem}")
        self.args = key, problem  # From which it is unpickled, when a job raises it.
        self.key = key
        self.problem = problem

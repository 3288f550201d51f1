"""Errors whose message is written for the user, and is shown without a traceback."""


class CipheError(Exception):
    """Something the user can put right."""


class InputError(CipheError):
    """A file or setting that cannot be used. The message names the place, then the cause."""

    def __init__(self, cause: str, file: str | None = None, row: int | None = None) -> None:
        super().__init__(cause, file, row)
        self.cause = cause
        self.file = file
        self.row = row

    def __str__(self) -> str:
        place = ", ".join(part for part in (self.file, self.row and f"row {self.row}") if part)
        return f"{place}: {self.cause}" if place else self.cause

"""The `ciphe` command. Its modules import their use cases inside each command, so that help is instant."""

import importlib
import pkgutil
from typing import Any

import click

from ciphe.errors import CipheError
from ciphe.service.terminal import plain


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CipheError as error:
            raise click.ClickException(plain(error.worded_for("command"))) from error
        except MemoryError as error:
            raise click.ClickException("There is not enough memory for this much data.") from error
        except BrokenPipeError:
            raise  # Click ends quietly when a pager closes the pipe.
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(plain(f"{place}{error.strerror or error}")) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ciphe")
def main() -> None:
    """Find out what people think of document clusters.

    Start with `ciphe init DOCUMENTS`, or see it all at work with `ciphe demo`.
    """


# Each module adds its commands to `main`.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

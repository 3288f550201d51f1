"""`ciphe serve`."""

import click

from service import config
from service.cli import main
from service.cli.output import say


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=config.DEFAULT_PORT, show_default=True)
@click.option("--workers", type=click.IntRange(min=1), help="Web processes; one for each core, up to 4.")
def serve(host: str, port: int, workers: int | None) -> None:
    """Run the survey, the dashboard and the background work."""
    from service import server

    server.serve(
        server.listen(host, port), workers, lambda base: say(f"Serving at {base}/ (Ctrl+C stops it)")
    )

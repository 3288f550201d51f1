"""The options that say how to read a file of documents and its clusterings."""

from collections.abc import Callable
from pathlib import Path

import click

_OPTIONS = (
    click.option("--id", metavar="COLUMN", help="The column of ids, if it has no usual name."),
    click.option("--title", metavar="COLUMN", help="The column of titles."),
    click.option("--text", metavar="COLUMN", help="The column of texts."),
    click.option(
        "--label",
        "labels",
        metavar="COLUMN",
        multiple=True,
        help="The column of clusters. Repeat to compare.",
    ),
    click.option(
        "--probability",
        metavar="COLUMN",
        help="The column of weights, if a document has a row for each topic.",
    ),
    click.option(
        "--matrix",
        "matrices",
        type=click.Path(path_type=Path),
        multiple=True,
        help="Topic weights (NumPy, a table, MALLET or gensim) in place of labels. Repeat to compare.",
    ),
    click.option(
        "--vectors", type=click.Path(path_type=Path), help="Your own embeddings, in place of the model."
    ),
)


def corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command

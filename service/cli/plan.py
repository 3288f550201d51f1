"""`ciphe plan`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ciphe import planning
from ciphe.adapters.study_file import read_study
from ciphe.explanations.readings import MIN_JUDGMENTS
from ciphe.instrument import MINUTES_PER_PAGE
from ciphe.planning import Candidate, Plan
from ciphe.planning.designs import PAPER
from ciphe.service.cli import main
from ciphe.service.cli.output import format_option, print_json, print_table
from ciphe.service.cli.sources import load
from ciphe.settings import DesignSettings

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@main.command()
@click.argument("study_file", metavar="[STUDY.toml]", type=_FILE, required=False)
@click.option("--clusters", type=click.IntRange(1), help="How many to judge.  [default: the study's, or 10]")
@click.option(
    "--precision", type=float, help="Choose the cheapest design with this margin on CP, such as 0.1."
)
@click.option("--budget", type=float, help="Choose the best design for this sum, with fee and replacements.")
@click.option(
    "--min-judgments",
    default=3,
    show_default=True,
    help="The fewest per sample to choose. Ask for 5 if agreement matters as much as CP.",
)
@click.option("--pilot", metavar="STUDY|FILE", multiple=True, help="Fit the assumptions to these answers.")
@click.option("--mapping", type=_FILE, help="How to read a pilot's survey that was built by hand.")
@click.option(
    "--fee",
    type=float,
    help="Prolific's share on top of rewards.  [default: the study's, or 0.333]",
)
@format_option
def plan(
    study_file: Path | None,
    clusters: int | None,
    pilot: Sequence[str],
    mapping: Path | None,
    output_format: str,
    **goal: Any,
) -> None:
    """Compare designs by participants, minutes, cost and precision.

    A study file supplies the clusters, conditions, pages, controls and pay.
    """
    judged: int | list[int] = clusters or 10
    settings = None
    if study_file:
        settings, corpus = read_study(study_file)
        if clusters:
            settings = replace(settings, design=replace(settings.design, clusters=clusters))
        judged = planning.judged_sizes(corpus, settings)
    result = planning.plan(
        judged,
        settings=settings,
        assumptions=planning.Assumptions.from_pilot(load(pilot, mapping)) if pilot else None,
        **goal,
    )
    if output_format == "json":
        print_json(result.to_dict())
        return
    header = ["Samples × n", "", "Judgments", "Participants", "Minutes", "Cost", "At most", "CP margin"]
    print_table(header, (_row(candidate, result) for candidate in result.candidates), text_columns=2)
    click.echo()
    click.echo("\n".join([*_advice(result, clusters), "", *_assumed(result)]))


def _row(candidate: Candidate, result: Plan) -> list[object]:
    design, shape = result.settings.design, (candidate.samples_per_cluster, candidate.judgments_per_sample)
    marks = {
        "chosen": candidate == result.chosen,
        "current": shape == (design.samples_per_cluster, design.judgments_per_sample),
        "paper": shape == PAPER,
    }
    return [
        "{} × {}".format(*shape),
        ", ".join(mark for mark, applies in marks.items() if applies),
        f"{candidate.judgments:,}",
        f"{candidate.participants:,}",
        candidate.minutes,
        f"{candidate.cost:,.2f}",
        f"{candidate.cost_at_most:,.2f}",
        f"±{candidate.margin:.3f}",
    ]


def _advice(result: Plan, drawn: int | None) -> Iterator[str]:
    chosen, usual = result.chosen, DesignSettings.judgments_per_sample
    if chosen is None:
        yield "Give --precision or --budget to have a design chosen."
        return
    yield "For the chosen design, set in the study file:"
    yield "  [design]"
    if drawn:
        yield f"  clusters = {drawn}"
    yield f"  samples_per_cluster = {chosen.samples_per_cluster}"
    yield f"  judgments_per_sample = {chosen.judgments_per_sample}"
    if result.assumptions.minutes_per_page is not None:
        yield f"  [prolific]\n  minutes = {chosen.minutes}"
    documents = chosen.samples_per_cluster * result.settings.design.documents_per_sample
    yield f"It takes {documents} documents from each cluster."
    if chosen.judgments_per_sample < MIN_JUDGMENTS:
        yield f"It takes {MIN_JUDGMENTS} judgments a sample to tell which clusters are ambiguous or split."
    if chosen.judgments_per_sample == 1:
        yield "With one judgment per sample there is no A_inc, A_seg, A_name or IA."
    elif chosen.judgments_per_sample < usual:
        yield "With so few judgments per sample, the agreement metrics rest on few pairs of people."
        yield f"If they matter as much as CP, add --min-judgments {usual}."
    if chosen.without_interval:
        yield f"Too few will judge each cluster for an interval on {', '.join(chosen.without_interval)}."
    if chosen.smaller_clusters:
        yield f"Clusters too small for so many samples, with a wider margin: {chosen.smaller_clusters:,}."


def _assumed(result: Plan) -> Iterator[str]:
    design, prolific, assumed = result.settings.design, result.settings.prolific, result.assumptions
    pace = f"{assumed.minutes_per_page or MINUTES_PER_PAGE:g} minutes a page"
    time = f"{prolific.minutes} minutes each" if prolific.minutes else pace
    pay = f"{prolific.reward:.2f} each" if prolific.reward else f"{prolific.hourly_pay:g} an hour"
    yield "Assumptions"
    yield (
        f"  Design: clusters {result.clusters:,}, conditions {len(result.settings.conditions)}, documents a "
        f"sample {design.documents_per_sample}, pages up to {design.pages_per_participant}, "
        f"controls {design.controls}."
    )
    yield f"  Cost: {time}, {pay}, a fee of {result.fee:.1%}; pounds or dollars, before tax."
    yield "  “At most” also pays for the whole allowance of replacements."
    yield (
        f"  Variation ({assumed.source}): SD {assumed.documents:.2f} between documents, "
        f"{assumed.participants:.2f} between participants, {assumed.decisions:.2f} in a decision."
    )
    yield "  A cluster's CP falls within the margin 19 times in 20. The intervals printed later are wider."

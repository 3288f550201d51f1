"""The report's tables as plain values, from which the page, the CSV files and the LaTeX are all made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ciphe import demography
from ciphe.explanations import ScreeningChoice, compare_conditions, tally_categories
from ciphe.judgments import Rating
from ciphe.report.analysis import Analysis
from ciphe.report.conclusions import by_kind
from ciphe.report.machine_section import agreement_rows, kept_rows
from ciphe.report.notation import condition_label, statement_label, with_intervals
from ciphe.scoring import COMPARED, METRICS, ClusteringScores, Difference, Estimate, notes

Cell = str | int | float | Estimate | None
Row = Mapping[str, Cell]
"""Cells by column heading. The rows of one table have the same headings."""


@dataclass(frozen=True)
class Table:
    """One table of the report: what it shows, and its rows."""

    subject: str
    rows: Sequence[Row]
    signed: bool = False
    """Whether its scores are differences."""

    @property
    def caption(self) -> str:
        return f"{self.subject}{with_intervals(estimate for _, estimate in self.estimates)}."

    @property
    def columns(self) -> dict[str, bool]:
        """Whether each column holds text, by heading."""
        return {heading: isinstance(cell, str) for heading, cell in self.rows[0].items()}

    @property
    def estimates(self) -> list[tuple[str, Estimate]]:
        return [
            (heading, cell)
            for row in self.rows
            for heading, cell in row.items()
            if isinstance(cell, Estimate)
        ]

    def records(self) -> list[dict[str, Cell]]:
        """Return the rows with three columns for each score: its value and its bounds, unrounded."""
        records: list[dict[str, Cell]] = [{} for _ in self.rows]
        for record, row in zip(records, self.rows, strict=True):
            for heading, cell in row.items():
                if isinstance(cell, Estimate):
                    record |= {heading: cell.value, f"{heading} low": cell.low, f"{heading} high": cell.high}
                else:
                    record[heading] = cell
        return records


def tables(analysis: Analysis) -> dict[str, Table]:
    """Return the tables that have rows, by name."""
    choices = analysis.screening if len(analysis.screening) > 1 else []
    ranked = f"Clusters ranked by {analysis.ranked_by}"
    found = {
        "clusters": Table(ranked, list(_clusters(analysis, analysis.scores.comparable))),
        "clusters-own-n": Table(
            f"{ranked}, each scored at its own n as in the paper",
            list(_clusters(analysis, METRICS)) if analysis.scores.uneven else [],
        ),
        "estimates": Table("Estimated CP by the mixed model, weighted by size", list(_estimates(analysis))),
        "estimated-differences": Table(
            "Differences in estimated CP", list(_estimated_differences(analysis)), signed=True
        ),
        "looks": Table("What the stopping rule saw after each round", list(_looks(analysis))),
        "means": Table("Mean scores over clusters", list(_means(analysis))),
        "differences": Table("Differences between mean scores", list(_differences(analysis)), signed=True),
        "kinds": Table("Each model's clusters by kind", list(_kinds(analysis))),
        "conditions": Table(
            "Differences between instruction sets, on the same clusters", list(_conditions(analysis)), True
        ),
        "ratings": Table("Ratings of each statement, with their mean from 0 to 1", list(_ratings(analysis))),
        "categories": Table("Categories and unifying features chosen", list(_categories(analysis))),
        "screening": Table(
            "Mean scores with and without flagged and failed participants",
            list(_screening(analysis, choices)),
        ),
        "screening-by-cluster": Table(
            "Each cluster with and without flagged and failed participants",
            list(_screening_by_cluster(analysis, choices)),
        ),
        "readings": Table("The readings of each sample", list(_readings(analysis))),
        "documents": Table("How often each document was excluded", list(_documents(analysis))),
        "participants": Table("What became of the participants", list(_participants(analysis))),
        "demography": Table(
            "The scored participants by group, and totals as shares of all who finished",
            list(_demography(analysis)),
        ),
    }
    found["machines-kept"] = Table(
        "What language models kept of each cluster. These are no scores", kept_rows(analysis)
    )
    for level, rows in agreement_rows(analysis).items():
        found[f"machines-by-{level}"] = Table(f"Machines' agreement with people by {level}, as r", rows)
    return {name: table for name, table in found.items() if table.rows}


def _condition(analysis: Analysis, condition: str | None) -> dict[str, Cell]:
    return {"Condition": condition_label(condition)} if len(analysis.conditions) > 1 else {}


def _scores(analysis: Analysis, estimates: Mapping[str, Estimate], keys: Sequence[str]) -> dict[str, Cell]:
    return {analysis.scores.label(key): estimates[key] for key in analysis.scores.worth_showing(keys)}


def _coverage(analysis: Analysis, row: ClusteringScores) -> dict[str, Cell]:
    """Return the cells for how much of the corpus a clustering covers, unless that is known of none."""
    if all(other.documents is None for other in analysis.scores.clusterings):
        return {}
    return {"Coverage": notes.coverage_cell(row.coverage, row.documents), "All clusters": row.total}


def _clusters(analysis: Analysis, metrics: Sequence[str]) -> Iterator[Row]:
    for rank, cluster in enumerate(analysis.clusters, 1):
        for row in cluster.scores:
            yield {
                "Rank": rank,
                "Cluster": analysis.label(cluster),
                "Kind": cluster.kind.value,
                **_condition(analysis, row.condition),
                "n": row.n,
                **_scores(analysis, row.estimates, metrics),
                "Estimate": row.estimate,
            }


def _estimates(analysis: Analysis) -> Iterator[Row]:
    for row in analysis.scores.clusterings:
        if row.estimate.value is not None:
            where = {"Model": row.name, **_condition(analysis, row.condition)}
            yield {**where, **_coverage(analysis, row), "Estimate": row.estimate}


def _estimated_differences(analysis: Analysis) -> Iterator[Row]:
    for row in analysis.scores.differences:
        if row.estimate.value is not None:
            yield {**_pair(analysis, row), **_covers_less(analysis, row), "Estimate": row.estimate}


def _looks(analysis: Analysis) -> Iterator[Row]:
    if outcome := analysis.scores.outcome:
        for look in outcome.course.looks:
            yield {
                "Round": look.round,
                "Judgments": look.judgments,
                "Cost": look.cost,
                "Clusters needing answers": look.undecided,
                "Widest margin": look.margin,
                "Settled": "Yes" if look.settled else "No",
            }


def _means(analysis: Analysis) -> Iterator[Row]:
    for row in analysis.scores.clusterings:
        for mean, estimates in {"Plain": row.mean, "By size": row.weighted}.items():
            if estimates and not (row.baseline and mean == "By size"):
                yield {
                    **({"Model": row.name} if analysis.scores.differences else {}),
                    **_condition(analysis, row.condition),
                    "Mean": mean,
                    **_coverage(analysis, row),
                    "Clusters": row.judged,
                    **_scores(analysis, estimates, COMPARED),
                }


def _pair(analysis: Analysis, row: Difference) -> dict[str, Cell]:
    return {"Difference": f"{row.first} minus {row.second}", **_condition(analysis, row.condition)}


def _covers_less(analysis: Analysis, row: Difference) -> dict[str, Cell]:
    uneven = any(other.covers_less for other in analysis.scores.differences)
    return {"Covers less": row.covers_less or "Neither"} if uneven else {}


def _differences(analysis: Analysis) -> Iterator[Row]:
    if analysis.scores.adaptive:  # Only the estimate can compare them.
        return
    for row in analysis.scores.differences:
        for mean, estimates in {"Plain": row.mean, "By size": row.weighted}.items():
            if estimates:
                yield {
                    **_pair(analysis, row),
                    "Mean": mean,
                    **_covers_less(analysis, row),
                    **_scores(analysis, estimates, COMPARED),
                }


def _kinds(analysis: Analysis) -> Iterator[Row]:
    if len(analysis.model_names) < 2 or analysis.scores.adaptive:
        return
    kinds = by_kind(analysis)
    for clustering, name in analysis.model_names.items():
        counts = {k.capitalize(): sum(c.clustering == clustering for c in its) for k, its in kinds.items()}
        yield {"Model": name, **counts}


def _conditions(analysis: Analysis) -> Iterator[Row]:
    for row in compare_conditions(analysis.scores):
        yield {
            "Difference": f"{condition_label(row.first)} minus {condition_label(row.second)}",
            "Metric": analysis.scores.label(row.metric),
            "Mean": row.mean,
            "Clusters": row.clusters,
            "Higher in": row.higher,
            "Lower in": row.lower,
            "Intervals apart in": row.apart,
        }


def _ratings(analysis: Analysis) -> Iterator[Row]:
    for statement, tallies in analysis.ratings.items():
        for condition, tally in tallies.items():
            yield {
                "Statement": statement_label(statement),
                **_condition(analysis, condition),
                **{rating.label: tally.counts[rating] for rating in Rating},
                "Mean": tally.mean,
            }


def _categories(analysis: Analysis) -> Iterator[Row]:
    for cluster in analysis.clusters:
        for condition, choices in tally_categories(cluster.judgments).items():
            for choice, n in choices:
                where = {"Cluster": analysis.label(cluster), "Condition": condition_label(condition)}
                yield {**where, "Choice": choice, "Judgments": n}


def _screening(analysis: Analysis, choices: Sequence[ScreeningChoice]) -> Iterator[Row]:
    rows = [(row, choice) for choice in choices for row in choice.scores.clusterings]
    rows.sort(key=lambda pair: (pair[0].name, str(pair[0].condition)))
    for row, choice in rows:
        if not row.baseline:
            yield {
                **({"Model": row.name} if len(analysis.model_names) > 1 else {}),
                **_condition(analysis, row.condition),
                "Participants": choice.label,
                **_coverage(analysis, row),
                **_scores(analysis, row.mean, COMPARED),
            }


def _screening_by_cluster(analysis: Analysis, choices: Sequence[ScreeningChoice]) -> Iterator[Row]:
    rows = [(row, choice) for choice in choices for row in choice.scores.clusters]
    rows.sort(key=lambda pair: (analysis.label(pair[0]), str(pair[0].condition)))
    for row, choice in rows:
        yield {
            "Cluster": analysis.label(row),
            **_condition(analysis, row.condition),
            "Participants": choice.label,
            "n": row.n,
            **_scores(analysis, row.estimates, COMPARED),
        }


def _readings(analysis: Analysis) -> Iterator[Row]:
    for cluster in analysis.clusters:
        for number, sample in enumerate(cluster.samples, 1):
            for reading in sample.readings:
                yield {
                    "Cluster": analysis.label(cluster),
                    "Sample": sample.label or str(number),
                    "Name": reading.name or "",
                    "Judgments": len(reading.judgments),
                    "Share": reading.share,
                    "Kept": "; ".join(reading.documents),
                    "Excluded": "; ".join(reading.outliers),
                }


def _documents(analysis: Analysis) -> Iterator[Row]:
    for cluster in analysis.clusters:
        for document, (excluded, seen) in cluster.exclusions.items():
            yield {
                "Cluster": analysis.label(cluster),
                "Document": document,
                "Title": analysis.answers.titles.get(document, ""),
                "Shown": seen,
                "Excluded": excluded,
                "Share excluded": excluded / seen,
            }


def _participants(analysis: Analysis) -> Iterator[Row]:
    flow = analysis.flow
    # Nothing is known of consent in another tool.
    first = "Answered the consent question" if flow.imported == 0 else "In all"
    failed = "Failed screening" if flow.failed_screening == flow.failed else "Failed, and left out"
    mixed_causes = flow.failed_screening is not None and flow.failed_screening < flow.failed
    steps = {
        first: flow.arrived,
        "Of these, imported from files": flow.imported,
        "Declined": flow.declined,
        "Still at work": flow.active,
        "Finished, and not screened yet": flow.unscreened,
        "Did not finish": flow.abandoned,
        "Withdrew": flow.withdrawn,
        "Had no submission on Prolific": flow.unlisted,
        failed: flow.failed,
        "Of the failed, by screening": flow.failed_screening if mixed_causes else 0,
        "Of the failed, by an admin, as rejected on Prolific, or as a second try": (
            flow.failed - (flow.failed_screening or 0) if mixed_causes else 0
        ),
        "Of the failed, replaced": flow.replaced,
        "Scored": flow.scored,
        "Of the scored, flagged and undecided": flow.flagged,
        "Of the scored, over quota": flow.over_quota,
    }
    for step, n in steps.items():
        if n or step in (first, failed, "Scored"):
            yield {"Outcome": step, "Participants": n}


def _demography(analysis: Analysis) -> Iterator[Row]:
    if analysis.answers.demography:
        for row in demography.table_rows(analysis.answers):
            yield {"Heading": row.heading, "Group": row.group, "Participants": row.n, "Share": row.share}

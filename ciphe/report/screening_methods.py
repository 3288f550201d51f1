"""The sentences of the methods paragraph that say who was left out, and why."""

from collections.abc import Iterator
from dataclasses import replace

from ciphe import screening
from ciphe.answers import Answers
from ciphe.report.analysis import Analysis
from ciphe.wording import counted, listed

_NO_EXCLUSIONS = {
    "control": "failed if they had seen a control page, and were otherwise flagged",
    "fail": "failed",
    "flag": "were flagged",
}


def screening_sentences(analysis: Analysis) -> Iterator[str]:
    answers, flow = analysis.answers, analysis.flow
    if controls := any(judgment.control for judgment in answers):
        yield "Control pages with plain intruders were used for screening, and were not scored."
    # Verdicts that came stored in a file were reached under rules that the file does not tell.
    if answers.settings or not any(judgment.verdict for judgment in answers):
        rules = answers.screening
        rule = "flag" if rules.no_exclusions == "control" and not controls else rules.no_exclusions
        yield f"Participants who excluded nothing throughout {_NO_EXCLUSIONS[rule]}."
        signs = ["keeping an intruder"] * controls + [
            "emptying most pages",
            "giving one name or rating throughout",
        ]
        if rules.min_seconds_per_page and any(judgment.seconds is not None for judgment in answers):
            signs.append(f"taking a median of under {rules.min_seconds_per_page:g} s a page")
        yield f"{listed(signs).capitalize()} each led to a flag."
        if overruled := _overruled(answers):
            yield f"For {counted(overruled, 'participant')}, the final verdict departs from these rules."
    replaced = f" ({flow.replaced:,} replaced)" if flow.replaced else ""
    flagged = f", {flow.flagged:,} of them flagged" if flow.flagged else ""
    screened, scored = counted(flow.scored + flow.failed, "participant"), counted(flow.scored, "participant")
    yield f"Of {screened} screened, {flow.failed or 'none'} failed{replaced}."
    yield f"We scored {counted(len(analysis.judgments), 'judgment')} from {scored}{flagged}."


def _overruled(answers: Answers) -> int:
    """Count those whose verdict was changed by an admin, or came with an import."""
    stored = {j.participant: j.verdict for j in answers if j.verdict}
    afresh = screening.with_verdicts((replace(j, verdict=None) for j in answers), answers.screening)
    return len({j.participant for j in afresh if stored.get(j.participant, j.verdict) != j.verdict})

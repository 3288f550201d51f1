"""Whose judgments are scored, when people and programs have both given some."""

from dataclasses import replace

from ciphe.answers import Answers
from ciphe.wording import counted


def people_only(answers: Answers) -> Answers:
    """Return the answers without the simulated judgments, unless there are no others.

    The flow and the demography are dropped if they count others than the raters who remain.
    """
    people = [judgment for judgment in answers if not judgment.simulated]
    left_out = len(answers) - len(people)
    if not left_out:
        return answers
    if people:
        note = f"Left out {counted(left_out, 'simulated judgment')}, since there are answers from people."
        answers = replace(answers, judgments=people, notes=[*answers.notes, note])
    flow = answers.flow
    if flow and flow.scored + flow.failed != len({judgment.participant for judgment in answers}):
        return replace(answers, flow=None, demography={})
    return answers

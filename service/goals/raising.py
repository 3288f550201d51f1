"""Raising a goal's budget, which is the only way to lift its cap."""

import math
from dataclasses import replace

from sqlalchemy.orm import Session

from ciphe.errors import CipheError
from ciphe.service.errors import Conflict
from ciphe.service.goals import budget
from ciphe.service.questions import Confirm, Question, agreed
from ciphe.service.recruitment import money
from ciphe.service.storage.models import Study
from ciphe.service.study import setting_changes, studies
from ciphe.wording import counted


def raise_budget(session: Session, study: Study, total: float, actor: str, confirm: Confirm = agreed) -> int:
    """Raise the budget to `total` pounds or dollars, and return how many more people that pays for.

    It is a total, so that a repeat changes nothing. The next `advance` draws a round if one is needed.
    """
    studies.lock(session, study)
    goal = study.settings.goal
    if goal is None:
        raise Conflict(f"The study “{study.name}” has a fixed design, and so no budget.")
    if study.ids_erased_at:
        raise Conflict("This study's ids were erased, so it can recruit nobody more.")
    before = budget.of(session, study)
    old = money.written(before.amount, before.currency)
    if not math.isfinite(total) or total < goal.budget:
        raise CipheError(f"The budget is {old}, and can only be raised. To spend less, close the study.")
    if total == goal.budget:
        return 0
    checked = setting_changes.edited(study.settings, {"goal.budget": total}).goal
    after = before._replace(amount=money.in_pence(total))
    new, more = money.written(after.amount, after.currency), after.cap - before.cap
    each = money.written(after.place_cost, after.currency)
    lines = [
        f"That pays for {counted(more, 'more participant')}, at {each} each with fees.",
        "They are recruited only while the question is open.",
    ]
    confirm(Question(f"Raise the budget from {old} to {new}?", lines, f"Raise it, and spend up to {new}"))
    studies.store_settings(session, study, replace(study.settings, goal=checked))
    studies.record(session, study, "budget", new, actor, f"was {old}")
    studies.request_sync(session, study)
    return more

"""The planner's page."""

from typing import Any

from flask import render_template, request
from flask.typing import ResponseReturnValue

from ciphe.adapters.study_file import load_settings
from ciphe.errors import CipheError
from ciphe.instrument import BUILT_IN_CONDITIONS
from ciphe.service.jobs import runner
from ciphe.service.results import outputs
from ciphe.service.study import studies
from ciphe.service.web import context
from ciphe.service.web.admin import forms
from ciphe.service.web.admin.routing import page, with_problem
from ciphe.settings import Settings

_read = forms.reader(
    clusters=forms.whole("the number of clusters", 1, 100_000, required=True),
    budget=forms.number("the budget", 1, 10_000_000),
    precision=forms.number("the margin", 0.001, 0.999),
    min_judgments=forms.whole("the fewest judgments", 1, 1000),
    conditions=forms.whole("the instruction sets", 1, len(BUILT_IN_CONDITIONS), load_default=1),
    hourly_pay=forms.number("the hourly pay", 0, 1_000_000, load_default=Settings.prolific.hourly_pay),
    fee=forms.number("the fee", 0, 100),
    pilot=forms.text(),
)


@page("/planner")
def planner() -> ResponseReturnValue:
    def show(plan: dict[str, Any] | None = None) -> str:
        with context.database().read() as session:
            names = [study.name for study in studies.every(session)]
        return render_template("admin/planner.html", plan=plan, studies=names, defaults=Settings(""))

    try:
        return show(_plan() if request.args else None)
    except CipheError as error:
        return with_problem(error, show)


def _plan() -> dict[str, Any]:
    given = _read()
    conditions = list(BUILT_IN_CONDITIONS[: given.pop("conditions")])
    settings = load_settings(
        {"name": "plan", "conditions": conditions, "prolific": {"hourly_pay": given.pop("hourly_pay")}}
    )
    if "fee" in given:
        given["fee"] /= 100
    clusters, pilot = given.pop("clusters"), given.pop("pilot", None)
    plan = runner.run(context.database(), outputs.plan, clusters, settings, pilot, given)
    return plan | {"condition_names": conditions}

"""Creating a study by upload."""

from typing import Any

from flask import g, render_template, request
from flask.typing import ResponseReturnValue
from marshmallow import fields

from adapters.documents.layout import Columns
from ciphe.settings import Settings
from service.jobs import creating, runner
from service.web import context, transfer
from service.web.admin import forms
from service.web.admin.forms import Invalid
from service.web.admin.overview import overview
from service.web.admin.routing import done, form, page

# The bounds that matter are the study file's, which `load_settings` applies.
_ANY = 1_000_000
_DESIGN = {
    "clusters": forms.whole("the number of clusters", 1, _ANY),
    "samples_per_cluster": forms.whole("the samples per cluster", 1, _ANY),
    "judgments_per_sample": forms.whole("the judgments per sample", 1, _ANY),
    "documents_per_sample": forms.whole("the documents per sample", 1, _ANY),
    "pages_per_participant": forms.whole("the pages per participant", 1, _ANY),
    "controls": forms.whole("the control pages", 0, _ANY),
}
_read = forms.reader(
    name=forms.text(),
    contact=forms.text(),
    item=forms.text(),
    conditions=fields.List(fields.String(), load_default=list),
    hourly_pay=forms.number("the hourly pay", 0, _ANY),
    project=forms.text(),
    id_column=forms.text(),
    title_column=forms.text(),
    text_column=forms.text(),
    probability_column=forms.text(),
    label_columns=forms.text(),
    **_DESIGN,
)


@page("/new")
def new_study(found: creating.Found | None = None) -> ResponseReturnValue:
    return render_template("admin/new.html", defaults=Settings(""), found=found)


@form("/new", on=new_study)
def create_study() -> ResponseReturnValue:
    given, files = _read(), transfer.received()
    if "files" not in files.by_field:
        raise Invalid({"files": "Choose the file of documents"})

    def some(*keys: str) -> dict[str, Any]:
        return {key: given[key] for key in keys if key in given}

    choices = {
        **some("name", "conditions"),
        "design": some(*_DESIGN),
        "survey": some("contact", "item"),
        "prolific": some("hourly_pay", "project"),
    }
    labels = filter(None, map(str.strip, given.get("label_columns", "").split(",")))
    columns = Columns(
        **{key: given.get(f"{key}_column") for key in ("id", "title", "text", "probability")},
        label={label: label for label in labels},
    )
    confirmed = request.form.get("confirmed")
    found = runner.run(context.database(), creating.create, files, choices, columns, confirmed, g.admin)
    if not found.stored:
        return new_study(found)
    verb = "updated" if found.replaces else "created"
    return done(f"The study is {verb}. Preview it before you recruit.", overview, name=found.settings.name)

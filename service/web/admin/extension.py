"""Extending a study with budget, a question, judgments or a clustering."""

from flask import g, request
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from ciphe.adapters.documents.layout import Columns
from ciphe.adapters.study_file import parse_amount
from ciphe.errors import InputError
from ciphe.service.jobs import runner
from ciphe.service.storage.models import Study
from ciphe.service.study import extension_files, studies
from ciphe.service.study.extension_records import MOST, Extension, Request
from ciphe.service.web import context, transfer
from ciphe.service.web.admin import forms
from ciphe.service.web.admin.forms import Invalid
from ciphe.service.web.admin.overview import overview
from ciphe.service.web.admin.routing import STUDY, done, form, show, study_page

_COLUMNS = ("id", "title", "text", "probability")
_read = forms.reader(
    budget=forms.text(),
    question=forms.text(),
    margin=forms.number("the margin", 0.005, 0.5),
    threshold=forms.number("the threshold", 0.01, 0.99),
    explain=forms.text(),
    samples=forms.whole("the samples to add", 0, MOST),
    judgments=forms.whole("the judgments to add", 0, MOST),
    clusters=forms.text(most=20_000),
    clustering_name=forms.text(most=100),
    label_column=forms.text(),
    **{f"{key}_column": forms.text() for key in _COLUMNS},
)


@study_page("/extend")
def extend(session: Session, study: Study, found: Extension | None = None) -> ResponseReturnValue:
    return show("extend", session, study, found=found, earlier=studies.extensions(session, study))


@form(f"{STUDY}/extend", on=extend)
def extend_study(name: str) -> ResponseReturnValue:
    given = _read()
    wanted = Request(
        budget=_amount(given["budget"]) if "budget" in given else None,
        explain="explain" in given,
        clusters=[line.strip() for line in given.get("clusters", "").splitlines() if line.strip()],
        **{
            key: given[key]
            for key in ("question", "margin", "threshold", "samples", "judgments")
            if key in given
        },
    )
    label = given.get("label_column")
    columns = Columns(
        **{key: given.get(f"{key}_column") for key in _COLUMNS}, label={label: label} if label else {}
    )
    found = runner.run(
        context.database(),
        extension_files.extend_by_upload,
        transfer.received(),
        name,
        wanted,
        columns,
        given.get("clustering_name"),
        request.form.get("confirmed", ""),
        g.admin,
    )
    if not found.stored:
        return extend(name, found=found)
    return done(f"The study is extended. {found.next_step}", overview, name=name)


def _amount(typed: str) -> float:
    try:
        return parse_amount(typed)
    except InputError as error:
        raise Invalid({"budget": error.cause}) from error

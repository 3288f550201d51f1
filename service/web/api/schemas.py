"""What the API takes and gives. Its OpenAPI description is generated from these."""

from dataclasses import fields as dataclass_fields
from typing import Any

from marshmallow import INCLUDE, Schema, fields, validate

from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.answers import Flow as FlowValue
from ciphe.judgments import Rating, Verdict
from ciphe.service.people.states import Standing
from ciphe.service.recruitment.submissions import Pay
from ciphe.service.storage.models import Progress, Source, StudyState

MOST_LISTED = 500
_METRICS = ("cp", "a_inc", "a_seg", "a_name", "l_inc", "l_name", "ia")


def _text(most: int, **options: Any) -> fields.String:
    def storable(value: str) -> None:
        validate.Equal(value.encode(errors="replace").decode().replace("\0", ""), error="Not text.")(value)

    return fields.String(validate=[validate.Length(1, most), storable], **options)


def _about(text: str) -> dict[str, str]:
    return {"description": text}


def _counts(*names: str) -> dict[str, Any]:
    return {name: fields.Integer(required=True) for name in names}


class Error(Schema):
    error = fields.String(required=True)
    problems = fields.Dict(data_key="fields", metadata=_about("What is wrong with each field."))


class Study(Schema):
    name = fields.String(required=True)
    state = fields.Enum(StudyState, by_value=True, required=True)
    demo = fields.Boolean(required=True)
    created_at = fields.DateTime(required=True)


class Studies(Schema):
    studies = fields.List(fields.Nested(Study), required=True)


Quota = Schema.from_dict(
    {"condition": fields.String(required=True)}
    | _counts("seats", "filled", "active", "open", "failed", "replaced"),
    name="Quota",
)
Flow = Schema.from_dict(
    _counts("arrived", *(each.name for each in dataclass_fields(FlowValue)))
    | {
        "flagged_for": fields.Dict(
            fields.String(), fields.Integer(), required=True, metadata=_about("By rule.")
        )
    },
    name="Flow",
)


class BlockedSeat(Schema):
    seat = fields.Integer(required=True)
    failed = fields.List(fields.String(), required=True, metadata=_about("Their pseudonyms."))


class Money(Schema):
    currency = fields.String(allow_none=True)
    reward = fields.Integer()
    spent = fields.Integer()
    at_most = fields.Integer()


class Submission(Schema):
    submission = fields.String(allow_none=True)
    person = fields.String(required=True)
    pseudonym = fields.String(allow_none=True)
    status = fields.Enum(SubmissionStatus, by_value=True, allow_none=True)


def _submissions(about: str) -> fields.List[Any]:
    return fields.List(fields.Nested(Submission), metadata=_about(about))


class Recruitment(Schema):
    automatic = fields.Boolean(metadata=_about("Whether ciphe adds places and approves by itself."))
    prolific_id = fields.String(allow_none=True)
    status = fields.String(allow_none=True)
    answered_at = fields.DateTime(allow_none=True)
    error = fields.String(allow_none=True)
    halted = fields.Boolean()
    restored = fields.Boolean(metadata=_about("Halted because Prolific knows of work that is not here."))
    stalled = fields.Boolean()
    places = fields.Integer()
    places_needed = fields.Integer()
    stop_advice = fields.String(allow_none=True, metadata=_about("When you should stop it on Prolific."))
    pay_warning = fields.String(allow_none=True, metadata=_about("When the pay is below Prolific's minimum."))
    allowance = fields.Integer(allow_none=True)
    ids_to_approve = fields.List(fields.String())
    unpaid = _submissions("Finishers who await approval.")
    owed = _submissions("Finishers who are owed the reward, and whom the sync cannot approve.")
    held = _submissions("Finishers of whom an admin asked a return, or whose rejection is ordered.")
    unfinished = _submissions("Submitted on Prolific without finishing here.")
    paid_by_bonus = _submissions("Paid by bonus and submitted since, so that Prolific would pay them again.")
    without_answers = _submissions("While `restored`: paid or finished on Prolific, with no answers here.")
    money = fields.Nested(Money, metadata=_about("In pence or cents."))


class Status(Schema):
    study = fields.String(required=True)
    state = fields.String(required=True, validate=validate.OneOf([state.value for state in StudyState]))
    demo = fields.Boolean(required=True)
    prolific_url = fields.String(required=True)
    completion_code = fields.String(required=True)
    no_consent_code = fields.String(required=True)
    previews = fields.Dict(fields.String(), fields.String(), required=True)
    conditions = fields.List(fields.Nested(Quota), required=True)
    flow = fields.Nested(Flow, required=True)
    blocked_seats = fields.List(fields.Nested(BlockedSeat), required=True)
    blocked_advice = fields.String(allow_none=True, metadata=_about("What happened there, and what to do."))
    screening_problem = fields.String(allow_none=True, metadata=_about("Why verdicts are held up."))
    retention_reminder = fields.String(allow_none=True, metadata=_about("When the ids are due to be erased."))
    recruitment = fields.Nested(Recruitment, required=True)


class Finding(Schema):
    rule = fields.String(required=True)
    evidence = fields.String(required=True)
    fails = fields.Boolean(required=True)


class Participant(Schema):
    pseudonym = fields.String(required=True)
    person = fields.String(
        allow_none=True, metadata=_about("Their Prolific id, invited name or imported id.")
    )
    submission = fields.String(allow_none=True)
    source = fields.Enum(Source, by_value=True, required=True)
    simulated = fields.Boolean(required=True)
    standing = fields.Enum(Standing, by_value=True, required=True)
    progress = fields.Enum(Progress, by_value=True, required=True)
    verdict = fields.Enum(Verdict, by_value=True, allow_none=True)
    payment = fields.String(
        allow_none=True,
        validate=validate.OneOf([each.value for each in (*SubmissionStatus, Pay.PAID, Pay.PAID_BY_BONUS)]),
        metadata=_about("Their status on Prolific, unless they were paid in another way."),
    )
    pay = fields.Enum(
        Pay, by_value=True, allow_none=True, metadata=_about("Whether a finisher was paid, and if not, why.")
    )
    decided_by = fields.String(allow_none=True)
    findings = fields.List(fields.Nested(Finding), required=True)
    condition = fields.String(allow_none=True)
    seat = fields.Integer(allow_none=True)
    pages = fields.Integer(required=True)
    pages_saved = fields.Integer(required=True)
    retake = fields.List(fields.Integer(), required=True)
    arrived_at = fields.DateTime(required=True)
    finished_at = fields.DateTime(allow_none=True)


class ParticipantQuery(Schema):
    standing = fields.Enum(Standing, by_value=True)
    condition = _text(500)
    q = _text(500, metadata=_about("Any part of a pseudonym, an id or an invited name."))
    offset = fields.Integer(load_default=0, validate=validate.Range(0, 10**9))
    limit = fields.Integer(load_default=100, validate=validate.Range(1, MOST_LISTED))


class Participants(Schema):
    participants = fields.List(fields.Nested(Participant), attribute="people", required=True)
    total = fields.Integer(required=True)


class Judgment(Schema):
    clustering = fields.String(allow_none=True)
    cluster = fields.String(required=True)
    sample = fields.String(allow_none=True)
    control = fields.Boolean(required=True)
    shown = fields.List(fields.String(), required=True)
    excluded = fields.List(fields.String(), required=True)
    name = fields.String(allow_none=True)
    category = fields.String(allow_none=True)
    comment = fields.String(allow_none=True)
    ratings = fields.Dict(fields.String(), fields.Enum(Rating, by_value=True), required=True)
    seconds = fields.Float(allow_none=True, metadata=_about("Null after a break."))
    keys = fields.Integer(allow_none=True, metadata=_about("Pressed in the name field."))
    pasted = fields.Integer(allow_none=True, metadata=_about("Characters pasted into the name field."))


class Change(Schema):
    at = fields.DateTime(required=True)
    actor = fields.String(required=True)
    subject = fields.String(required=True)
    value = fields.String(required=True)
    reason = fields.String(required=True)


class Review(Participant):
    judgments = fields.List(fields.Nested(Judgment), required=True)
    history = fields.List(fields.Nested(Change), required=True)
    verdict_version = fields.Integer(required=True, metadata=_about("Changes with every verdict."))


class Decision(Schema):
    verdict = fields.Enum(Verdict, by_value=True, required=True)
    reason = _text(2000, required=True)
    verdict_version = fields.Integer(
        load_default=None,
        metadata=_about("As you read it. A verdict given since then gives 409."),
    )


class Retake(Schema):
    pages = fields.List(fields.Integer(strict=True), required=True, metadata=_about("Counted from 1."))
    reason = _text(2000, required=True)


class Summary(Schema):
    class Meta:
        include = _counts(
            "responses",
            "judgments",
            "changed",
            "participants",
            "accepted",
            "flagged",
            "failed",
            "submissions",
        )

    files = fields.List(fields.String(), required=True)
    format = fields.String(required=True)
    skipped = fields.Dict(fields.String(), fields.Integer(), required=True, metadata=_about("By reason."))


class Import(Schema):
    number = fields.Integer(required=True)
    actor = fields.String(required=True)
    committed_at = fields.DateTime(required=True)
    summary = fields.Nested(Summary, required=True)


class Imports(Schema):
    imports = fields.List(fields.Nested(Import), required=True)


class ImportQuery(Schema):
    preview = fields.Boolean(
        load_default=False, metadata=_about("Say what would be added, and store nothing.")
    )
    replace = fields.Boolean(
        load_default=False, metadata=_about("Take changed answers in place of stored ones.")
    )


class ImportFiles(Schema):
    files = fields.List(fields.Raw(metadata={"type": "string", "format": "binary"}), required=True)
    mapping = fields.Raw(metadata={"type": "string", "format": "binary"})


class SkippedRow(Schema):
    file = fields.String(required=True)
    row = fields.Integer(allow_none=True)
    reason = fields.String(required=True)


class ImportOutcome(Schema):
    preview = fields.Boolean(required=True)
    number = fields.Integer(allow_none=True, metadata=_about("Null if nothing was stored."))
    summary = fields.Nested(Summary, required=True)
    skipped_rows = fields.List(fields.Nested(SkippedRow), required=True, metadata=_about("The first 1,000."))
    notes = fields.List(fields.String(), required=True)


class ScoreQuery(Schema):
    version = fields.String(load_default="2024", validate=validate.OneOf(["2024", "2025"]))
    pool = fields.Boolean(load_default=False, metadata=_about("Score the conditions together."))


class ClusterScores(Schema):
    class Meta:
        unknown = INCLUDE
        include = {  # noqa: RUF012
            metric + end: fields.Float(allow_none=True)
            for metric in _METRICS
            for end in ("", "_low", "_high")
        }

    clustering = fields.String(allow_none=True)
    cluster = fields.String(required=True)
    condition = fields.String(allow_none=True)
    n = fields.Integer(required=True)


class ClusteringScores(Schema):
    class Meta:
        unknown = INCLUDE

    name = fields.String(required=True)
    judged = fields.Integer(required=True)
    total = fields.Integer(allow_none=True)
    documents = fields.Integer(allow_none=True)
    coverage = fields.Float(allow_none=True, metadata=_about("Its share of the corpus."))


class Scores(Schema):
    class Meta:
        unknown = INCLUDE

    version = fields.String(required=True)
    model = fields.String(required=True)
    simulated = fields.Boolean(required=True)
    clusters = fields.List(fields.Nested(ClusterScores), required=True)
    clusterings = fields.List(fields.Nested(ClusteringScores), required=True)

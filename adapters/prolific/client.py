"""The calls that we make to Prolific's API. Each raises ProlificError. Money is in pence or cents."""

import math
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

from marshmallow import Schema, fields

from ciphe.adapters.prolific.submission import Submission
from ciphe.adapters.prolific.transport import ProlificError, Transport
from ciphe.adapters.prolific.values import (
    STUDY,
    SUBMISSION,
    Balance,
    BonusBatch,
    Draft,
    Filter,
    Project,
    Study,
    read,
    shape,
)

API_URL = "https://api.prolific.com/api/v1"
APPROVALS_PER_CALL = 1000

_LIMIT = {"limit": "100"}
_TEXT = fields.String(required=True)
_OPTIONAL_TEXT = fields.String(load_default=None)
_NUMBER = fields.Float(required=True)
_TITLED = shape(id=_TEXT, title=_TEXT)
_LISTED_STUDY = shape(id=_TEXT, internal_name=_OPTIONAL_TEXT)
_FILTER = shape(filter_id=_TEXT, title=_OPTIONAL_TEXT, choices=fields.Dict(load_default=None))
_MESSAGE = shape(body=_TEXT)
_AMOUNT = fields.Nested(shape(amount=_NUMBER), load_default={"amount": 0})
_COST = shape(rewards=fields.Nested(shape(rewards=_AMOUNT, fees=_AMOUNT, tax=_AMOUNT), required=True))
_SUBSCRIPTION = shape(
    id=_TEXT, event_type=_TEXT, target_url=_TEXT, is_enabled=fields.Boolean(load_default=False)
)


class Client:
    def __init__(self, token: str, url: str, sleep: Callable[[float], None] = time.sleep) -> None:
        self._http = Transport(token, url, sleep)
        self.local = self._http.local
        """Whether the API is on this machine, and so a stand-in."""

    # The account

    def projects(self) -> list[Project]:
        return [
            Project(project["id"], project["title"], workspace["id"], workspace["title"])
            for workspace in self._list(_TITLED, "/workspaces/", _LIMIT)
            for project in self._list(_TITLED, f"/workspaces/{_id(workspace['id'])}/projects/", _LIMIT)
        ]

    def balance(self, workspace_id: str) -> Balance:
        reply = self._get(f"/workspaces/{_id(workspace_id)}/balance/")
        balance = read(shape(currency_code=_TEXT, available_balance=_NUMBER), reply)
        return Balance(balance["currency_code"], int(balance["available_balance"]))

    def cost(self, reward: int, places: int) -> int:
        """Return what that many places cost at the account's fees and VAT, which a workspace's may exceed."""
        body = {"reward": reward, "total_available_places": places}
        reply = self._http.call("POST", "/study-cost-calculator/", body).body
        total: float = read(shape(total_cost=_NUMBER), reply)["total_cost"]
        return math.ceil(total)

    def filters(self, workspace_id: str) -> list[Filter]:
        """Return the filters that offer a list of choices."""
        items = self._list(_FILTER, "/filters/", {"workspace_id": workspace_id})
        return [
            Filter(f["filter_id"], f["title"] or f["filter_id"], f["choices"]) for f in items if f["choices"]
        ]

    # Studies

    def create_study(self, draft: Draft) -> Study:
        return self._study("POST", "/studies/", draft.to_json(), repeatable=False)

    def update_draft(self, study_id: str, draft: Draft) -> Study:
        return self._study("PATCH", f"/studies/{_id(study_id)}/", draft.to_json())

    def find_study(self, internal_name: str) -> Study | None:
        for listed in self._list(_LISTED_STUDY, "/studies/"):
            if listed["internal_name"] == internal_name:
                return self.study(listed["id"])
        return None

    def study(self, study_id: str) -> Study:
        return self._study("GET", f"/studies/{_id(study_id)}/")

    def delete_draft(self, study_id: str) -> None:
        self._http.call("DELETE", f"/studies/{_id(study_id)}/")

    def markup(self, study_id: str) -> float | None:
        """Return a study's own projected cost over its rewards, or None if it projects no rewards."""
        reply = self._http.call("GET", f"/studies/{_id(study_id)}/cost/", query={"is_projected": "true"})
        parts = {name: part["amount"] for name, part in read(_COST, reply.body)["rewards"].items()}
        return sum(parts.values()) / parts["rewards"] if parts["rewards"] else None

    def set_places(self, study_id: str, total: int) -> Study:
        return self._study("PATCH", f"/studies/{_id(study_id)}/", {"total_available_places": total})

    def move_study(self, study_id: str, action: Literal["PUBLISH", "PAUSE", "START", "STOP"]) -> Study:
        return self._study("POST", f"/studies/{_id(study_id)}/transition/", {"action": action})

    # Submissions

    def submissions(self, study_id: str) -> list[Submission]:
        # Oldest first, so that newcomers do not shift the pages as we read them.
        query = {"study": _id(study_id), "page_size": "100", "ordering": "started_at"}
        listed = self._list(SUBMISSION, "/submissions/", query)
        return list({submission.id: submission for submission in listed}.values())

    def submission(self, submission_id: str) -> Submission:
        submission: Submission = read(SUBMISSION, self._get(f"/submissions/{_id(submission_id)}/"))
        return submission

    def has_submission(self, study_id: str, submission_id: str) -> bool:
        """Whether Prolific, asked about this one submission, says that it is of the study."""
        try:
            reply = self._get(f"/submissions/{_id(submission_id)}/")
        except ProlificError as error:
            if error.refused:
                return False
            raise
        return bool(read(shape(study_id=_TEXT), reply)["study_id"] == study_id)

    def approve(self, submission_id: str) -> None:
        self._http.call("POST", f"/submissions/{_id(submission_id)}/transition/", {"action": "APPROVE"})

    def approve_all(self, submission_ids: Sequence[str]) -> None:
        """Ask for approval. Prolific does the work later, so only a later list confirms it."""
        for start in range(0, len(submission_ids), APPROVALS_PER_CALL):
            body = {"submission_ids": list(submission_ids[start : start + APPROVALS_PER_CALL])}
            self._http.call("POST", "/submissions/bulk-approve/", body)

    def reject(self, submission_id: str, category: str, message: str) -> None:
        body = {"action": "REJECT", "rejection_category": category, "message": message}
        self._http.call("POST", f"/submissions/{_id(submission_id)}/transition/", body)

    def request_return(self, submission_id: str, reason: str) -> None:
        path = f"/submissions/{_id(submission_id)}/request-return/"
        self._http.call("POST", path, {"request_return_reasons": [reason]}, repeatable=False)

    def prepare_bonus(self, study_id: str, submission_id: str, amount: int) -> BonusBatch:
        """Set a bonus up. This pays nothing, so a batch that is left over does no harm."""
        # The one place where Prolific takes pounds or dollars.
        line = f"{_id(submission_id)},{amount // 100}.{amount % 100:02}"
        body = {"study_id": study_id, "csv_bonuses": line}
        reply = self._http.call("POST", "/submissions/bonus-payments/", body).body
        batch = read(shape(id=_TEXT, total_amount=_NUMBER), reply)
        return BonusBatch(batch["id"], math.ceil(batch["total_amount"]))

    def pay_bonus(self, batch_id: str) -> None:
        self._http.call("POST", f"/bulk-bonus-payments/{_id(batch_id)}/pay/", repeatable=False)

    # Messages

    def send_message(self, study_id: str, participant_id: str, text: str) -> None:
        body = {"recipient_id": participant_id, "body": text, "study_id": study_id}
        self._http.call("POST", "/messages/", body, repeatable=False)

    def messages(self, participant_id: str) -> list[str]:
        """Return the texts exchanged with one participant."""
        return [item["body"] for item in self._list(_MESSAGE, "/messages/", {"user_id": _id(participant_id)})]

    # Webhooks

    def webhook_secret(self, workspace_id: str) -> str | None:
        items = self._list(shape(value=_TEXT), "/hooks/secrets/", {"workspace_id": workspace_id})
        return next((item["value"] for item in items), None)

    def create_webhook_secret(self, workspace_id: str) -> str:
        """Make a new secret for the workspace. It replaces any other, and breaks whatever relies on that."""
        reply = self._http.call("POST", "/hooks/secrets/", {"workspace_id": workspace_id}, repeatable=False)
        return str(read(shape(value=_TEXT), reply.body, written=True)["value"])

    def subscribe(self, workspace_id: str, event_type: str, url: str) -> bool:
        """Leave one working subscription of that URL to the event. Return whether one had been disabled."""
        disabled = self._subscriptions(workspace_id, event_type, url, enabled=False)
        for subscription_id in disabled:
            # The value that confirms a subscription is given only once, so start again.
            self._http.call("DELETE", f"/hooks/subscriptions/{_id(subscription_id)}/")
        if not self._subscriptions(workspace_id, event_type, url, enabled=True):
            self._add_subscription(workspace_id, event_type, url)
        return bool(disabled)

    def _subscriptions(self, workspace_id: str, event_type: str, url: str, *, enabled: bool) -> list[str]:
        query = {"workspace_id": workspace_id, "is_enabled": str(enabled).lower()}
        listed = self._list(_SUBSCRIPTION, "/hooks/subscriptions/", query)
        wanted = event_type, url, enabled
        return [s["id"] for s in listed if (s["event_type"], s["target_url"], s["is_enabled"]) == wanted]

    def _add_subscription(self, workspace_id: str, event_type: str, url: str) -> None:
        body = {"workspace_id": workspace_id, "event_type": event_type, "target_url": url}
        reply = self._http.call("POST", "/hooks/subscriptions/", body, repeatable=False)
        # Prolific's API description gives a list here, and its guide a single object.
        created = reply.body["results"][0] if _lists_results(reply.body) else reply.body
        path = f"/hooks/subscriptions/{_id(read(shape(id=_TEXT), created, written=True)['id'])}/"
        self._http.call("POST", path, {"secret": reply.headers.get("X-Hook-Secret", "")})

    def _list(self, schema: Schema, path: str, query: Mapping[str, str] | None = None) -> Iterator[Any]:
        return (read(schema, item) for item in self._http.results(path, query))

    def _study(self, method: str, path: str, body: object = None, *, repeatable: bool = True) -> Study:
        """Make a call that Prolific answers with a study."""
        reply = self._http.call(method, path, body, repeatable=repeatable)
        study: Study = read(STUDY, reply.body, written=method != "GET")
        return study

    def _get(self, path: str) -> Any:
        return self._http.call("GET", path).body


def _lists_results(body: Any) -> bool:
    return isinstance(body, Mapping) and bool(body.get("results"))


def _id(text: str) -> str:
    """Return an id that is safe in a path or query. An empty one would widen a list to the whole account."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text or ""):
        raise ProlificError(f"{text!r} is not a Prolific id.")
    return text

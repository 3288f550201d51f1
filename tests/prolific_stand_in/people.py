"""What happens at Prolific apart from its API: people take places, submit, return and time out."""

import base64
import hmac
import itertools
import json
from collections import Counter
from datetime import UTC, datetime

FEE = 1 / 3
SUBMITTED = ("AWAITING REVIEW", "APPROVED", "PARTIALLY APPROVED")
TAKES_PLACE = ("RESERVED", "ACTIVE", *SUBMITTED)


def clock():
    return datetime.now(UTC)


def now():
    return clock().isoformat().replace("+00:00", "Z")


class Platform:
    def __init__(self):
        self._ids = itertools.count(0xA00000)
        self.workspace = {"id": self.new_id(), "title": "Language lab"}
        self.workspaces = [self.workspace]
        self.projects = {
            self.workspace["id"]: [{"id": self.new_id(), "title": "Clusters", "type": "PRIVATE"}]
        }
        self.currency = "GBP"
        self.fee, self.vat = FEE, 0
        """What the workspace pays: a share of the reward, and a share of that fee."""
        self.account_fee = FEE
        """What the cost calculator reckons with, whichever workspace is to pay."""
        self.funds = 100_000_000
        self.studies = {}
        self.submissions = {}
        self.approving = []
        self.batches = {}
        self.messages = []
        self.secret = None
        self.subscriptions = {}
        self.events = []
        """Webhook bodies that a test may deliver, repeat, reorder or lose."""

    def new_id(self):
        return f"{next(self._ids):024x}"

    @property
    def study(self):
        return list(self.studies.values())[-1]

    def cost(self, reward, places):
        return round(reward * places * (1 + self.fee * (1 + self.vat)))

    def of(self, study):
        return [s for s in self.submissions.values() if s["study_id"] == study["id"]]

    def counts(self, study=None):
        return Counter(s["status"] for s in self.of(study or self.study))

    def free_places(self, study=None):
        study = study or self.study
        counts = self.counts(study)
        return study["total_available_places"] - sum(counts[status] for status in TAKES_PLACE)

    def arrive(self, study=None, device="desktop"):
        """Send the next person, if Prolific would. Return their submission."""
        study = study or self.study
        if study["status"] != "ACTIVE" or self.free_places(study) <= 0:
            return None
        if device not in (study.get("device_compatibility") or [device]):
            return None
        return self.add_submission("ACTIVE", study)

    def add_submission(self, status, study=None):
        submission = {
            "id": self.new_id(), "participant": self.new_id(), "study_id": (study or self.study)["id"],
            "started_at": now(), "completed_at": None, "entered_code": None, "return_requested": None,
            "bonus_payments": [],
        }  # fmt: skip
        self.submissions[submission["id"]] = submission
        self.set_status(submission, status)
        return submission

    def link(self, submission):
        """Return the study's URL as this person opens it."""
        url = self.studies[submission["study_id"]]["external_study_url"]
        for name, key in (("PROLIFIC_PID", "participant"), ("STUDY_ID", "study_id"), ("SESSION_ID", "id")):
            url = url.replace("{{%" + name + "%}}", submission[key])
        return url

    def submit(self, submission, code="NOCODE"):
        """Enter a code. Someone whose place has lapsed can no longer do so."""
        if submission["status"] != "ACTIVE":
            return
        study = self.studies[submission["study_id"]]
        actions = [a["action"] for c in study["completion_codes"] if c["code"] == code for a in c["actions"]]
        submission.update(entered_code=code, completed_at=now())
        if "REQUEST_RETURN" in actions:
            submission["return_requested"] = now()
        self.set_status(submission, "APPROVED" if "AUTOMATICALLY_APPROVE" in actions else "AWAITING REVIEW")

    def set_status(self, submission, status):
        submission["status"] = status
        self.announce(
            "submission.status.change", submission["id"], status, participant_id=submission["participant"]
        )
        study = self.studies[submission["study_id"]]
        ended = study["status"] in ("AWAITING REVIEW", "COMPLETED")
        if ended and not study.get("stopped") and self.free_places(study) > 0:
            self.set_study_status(study, "PAUSED")  # A full study that loses a submission waits for START.
        elif (ended or study["status"] == "ACTIVE") and status not in ("RESERVED", "ACTIVE"):
            self.follow_places(study)

    def follow_places(self, study):
        """Give the study the status that its places call for."""
        counts = self.counts(study)
        if study.get("stopped") or sum(counts[s] for s in SUBMITTED) >= study["total_available_places"]:
            self.set_study_status(study, "AWAITING REVIEW" if counts["AWAITING REVIEW"] else "COMPLETED")
        else:
            self.set_study_status(study, "ACTIVE")

    def stop(self, study=None):
        study = study or self.study
        study["stopped"] = True
        self.follow_places(study)

    def set_study_status(self, study, status):
        if study["status"] != status:
            study["status"] = status
            self.announce("study.status.change", study["id"], status)

    def work(self):
        """Do what Prolific has accepted and left for later."""
        while self.approving:
            submission = self.submissions[self.approving.pop()]
            if submission["status"] == "AWAITING REVIEW":
                self.set_status(submission, "APPROVED")

    def announce(self, event_type, resource_id, status, **more):
        if any(s["event_type"] == event_type and s["is_enabled"] for s in self.subscriptions.values()):
            event = {"event_type": event_type, "resource_id": resource_id, "status": status, **more}
            self.events.append(json.dumps(event).encode())

    def webhook_headers(self, body, timestamp="1700000000"):
        digest = hmac.new(self.secret.encode(), timestamp.encode() + body, "sha256").digest()
        return {
            "Content-Type": "application/json",
            "X-Prolific-Request-Timestamp": timestamp,
            "X-Prolific-Request-Signature": base64.b64encode(digest).decode(),
        }

"""The commands that `ciphe --help` lists. Listing them from here imports none of them, so it is instant."""

from typing import NamedTuple


class Entry(NamedTuple):
    module: str
    """The module of this package that adds the command when it is imported."""
    summary: str


COMMANDS = {
    "act": Entry("act", "Name each cluster, and suggest what to do about it."),
    "admin": Entry("admin", "Manage the dashboard's accounts and the API's tokens."),
    "backup": Entry("serve", "Copy the SQLite store, even while the server runs."),
    "cancel-retake": Entry("retake", "Take back a retake."),
    "close": Entry("recruiting", "Take no more participants."),
    "compare": Entry("compare", "Say what improved or worsened between two studies."),
    "create": Entry("create", "Check, sample and store a study, and print its links."),
    "delete": Entry("studies", "Delete a study that has had no participants."),
    "demo": Entry("demo", "Run and score a study with simulated participants."),
    "demography": Entry("demography", "Count participants by continent, age and education."),
    "erase-ids": Entry("privacy", "Erase a closed study's ids and invited names for good."),
    "export": Entry("export", "Write a study's answers, or its survey for another tool."),
    "extend": Entry("extend", "Add budget, judgments or another clustering to a study."),
    "import": Entry("imports", "Add answers or demography that were collected elsewhere."),
    "init": Entry("init", "Write a commented study file for clustered documents."),
    "inspect": Entry("inspect", "Show what a file of answers holds, and draft a mapping."),
    "invite": Entry("invitations", "Print a personal link for each person named."),
    "ledger": Entry("participants", "Show each seat's holders, and why they left."),
    "open": Entry("recruiting", "Take participants again after a pause, close or halt."),
    "participants": Entry("participants", "List participants, newest first, with what screening found."),
    "pause": Entry("recruiting", "Take no new participants for now."),
    "plan": Entry("plan", "Compare designs by participants, time, cost and precision."),
    "predict": Entry("predict", "Rank clusterings from their texts, for free."),
    # It imports the rest of its group.
    "prolific": Entry("prolific_orders", "Recruit, replace and pay participants on Prolific."),
    "rate": Entry("rate", "Have a language model answer a study's pages."),
    "reopen": Entry("studies", "Take participants again on seats that were blocked."),
    "report": Entry("report", "Write an offline HTML report on a study or on files."),
    "retake": Entry("retake", "Ask a participant to answer some pages again."),
    "revoke": Entry("invitations", "Revoke an invitation, so that its link stops working."),
    "score": Entry("score", "Score a stored study, or files of answers."),
    "serve": Entry("serve", "Run the survey, the dashboard and the background work."),
    "status": Entry("studies", "Show how full each quota is, and the study's links."),
    "studies": Entry("studies", "List the stored studies."),
    "unlist": Entry("participants", "Leave out finishers who are missing from Prolific's export."),
    "verdict": Entry("participants", "Accept or fail a participant, or reverse that."),
    "withdraw": Entry("privacy", "Erase a participant's answers at their request."),
}

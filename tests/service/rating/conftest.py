import json
import re
from collections import deque

import pytest
import responses

import ciphe
from ciphe.service.rating import calling
from tests.service.builders import RATINGS, make_study

URL = "https://models.example/v1"


def shown(body):
    return [json.loads(line) for line in body["messages"][1]["content"].split("\n")]


def completion(content, finish_reason="stop", model="small-2025", refusal=None):
    choice = {"message": {"content": content, "refusal": refusal}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 500, "completion_tokens": 50}
    return 200, {}, json.dumps({"model": model, "choices": [choice], "usage": usage})


def error(status, message="No", headers=None, code=None):
    return status, headers or {}, json.dumps({"error": {"message": message, "code": code}})


def answer(body, **options):
    """Exclude the document whose title comes first in the alphabet."""
    first = min(shown(body), key=lambda document: document["title"])
    said = {"excluded": [first["number"]], "name": first["title"].split()[1], "ratings": RATINGS}
    return completion(json.dumps(said | {"category": "Theme", "comment": "Odd"}), **options)


class Server:
    """Gives what is in `script`, and then `otherwise`. Each is a response, an error or a function."""

    def __init__(self):
        self.script, self.otherwise = deque(), answer
        self.requests = []

    @property
    def bodies(self):
        return [json.loads(request.body) for request in self.requests]

    def __call__(self, request):
        self.requests.append(request)
        reply = self.script.popleft() if self.script else self.otherwise
        return reply(json.loads(request.body)) if callable(reply) else reply


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(calling, "WAITS", (0, 0, 0))
    for name in ("CIPHE_RATER_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        stand_in = Server()
        mock.add_callback("POST", re.compile(".*"), stand_in)
        yield stand_in


@pytest.fixture
def study(db):
    """Six pages: three samples under two conditions."""
    make_study(db, conditions=("FT", "UF"))
    return ciphe.load("news")


@pytest.fixture
def rate(study, server):
    defaults = {"url": URL, "model": "small", "max_calls": 100, "parallel": 1}
    return lambda **options: study.rate(**defaults | options)

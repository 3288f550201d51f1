"""Caps, retries, interruptions and keys."""

import signal
import threading
import time
from email.utils import formatdate

import pytest
import requests

import ciphe
from ciphe.errors import CipheError, InputError
from tests.service.builders import make_study
from tests.service.rating.conftest import URL, answer, completion, error

KEY = "sk-very-secret"


def test_retries_count_against_the_cap_and_the_next_run_goes_on(rate, server):
    server.script += [answer, error(429), error(503), requests.ConnectionError(), answer, error(500)]
    first = rate(max_calls=6)
    assert (len(server.requests), first.rater.answered, first.left) == (6, 2, 4)
    assert "The last problem: models.example answered 500: No." in first.notes
    assert (rate(parallel=4).calls, len(server.requests)) == (4, 10)


def test_a_command_whose_own_cap_goes_on_retries_fails(study, server, run):
    server.script += [error(429), error(429), answer] * 6
    result = run("rate", "news", "--url", URL, "--model", "small", "--parallel", "1", "--yes")
    assert (result.exit_code, len(server.requests), "remaining 1 page" in result.stderr) == (1, 16, True)


def test_parallel_calls_overlap_and_stay_within_the_cap(rate, server):
    together = threading.Barrier(3, timeout=20)
    server.script.append(answer)
    server.otherwise = lambda body: (together.wait(), answer(body))[1]
    rated = rate(parallel=8, max_calls=4)
    assert (len(server.requests), len(set(rated.clusters["cluster"]))) == (4, 3)


def test_the_cap_on_tokens_holds_when_every_reply_is_as_long_as_it_can_be(rate, server):
    assert (rate(max_tokens=100).notes[-1], server.requests) == ("Raise it to ask the remaining 6 pages.", [])
    rated = rate(max_tokens=6000, parallel=8, reply_tokens=50)
    assert 0 < rated.calls < 6
    assert rated.rater.input_tokens + rated.rater.output_tokens == rated.calls * 550

    server.otherwise = requests.ReadTimeout()  # The server may have charged for it in full.
    assert rate(max_tokens=6000, parallel=8, reply_tokens=50).calls == 1


def test_retry_after_is_kept_or_ends_the_run(rate, server):
    server.script.append(error(429, headers={"Retry-After": "0.2"}))
    started = time.monotonic()
    assert rate(max_calls=2).rater.answered == 1
    assert time.monotonic() - started >= 0.2

    server.script.append(error(429, headers={"Retry-After": formatdate(time.time() + 3600, usegmt=True)}))
    with pytest.raises(CipheError, match="a pause of 60 minutes"):
        rate()


@pytest.mark.parametrize(
    ("reply", "message", "calls"),
    [
        (error(401, f"Incorrect key {KEY[:9]}***"), "does not accept the key in CIPHE_RATER_KEY", 1),
        (error(404, f"No such model for {KEY}"), r"No such model for \[key\]\. Check the model's name", 1),
        (error(429, "Top up", code="insufficient_quota"), "Top up", 1),
        (error(307, headers={"Location": "https://elsewhere.example/v1"}), "redirects", 1),
        ((200, {}, "<html>Welcome</html>"), "no chat completion", 1),
        ((200, {}, '{"choices": []}'), "no chat completion", 1),
        (requests.ConnectionError(KEY), "that the server is running", 1),
        (error(503, "Loading"), "503: Loading", 4),
        (error(400, "Unsupported temperature"), "5 pages in a row.*Unsupported temperature", 5),
        (requests.ReadTimeout(), "no reply within 300 s", 5),
    ],
)
def test_a_mistake_stops_the_run_quickly_and_binds_no_settings(
    rate, server, monkeypatch, reply, message, calls
):
    monkeypatch.setenv("CIPHE_RATER_KEY", KEY)
    server.otherwise = reply
    with pytest.raises(CipheError, match=message) as raised:
        rate(parallel=4)
    assert (len(server.requests), "sk-very" in str(raised.value)) == (calls, False)
    server.otherwise = answer
    assert rate(temperature=1).rater.answered == 6


def test_a_model_that_never_answers_is_stopped_and_its_replies_are_not_bought_again(rate, server):
    server.otherwise = completion("Hm, let me think", finish_reason="length")
    with pytest.raises(CipheError, match=r"cut off.*The 5 replies so far"):
        rate()
    assert rate().calls == 1


def test_a_page_that_the_server_rejects_does_not_hold_up_the_others(study, server, run):
    server.script.append(error(400, "The context is too long"))
    command = ("rate", "news", "--url", URL, "--model", "small", "--parallel", "1", "--yes")
    run(*command, "--max-calls", "2")
    server.script += [answer] * 4 + [error(400, "The context is too long")]
    result = run(*command)
    assert (result.exit_code, "too long" in result.stderr, len(study.answers().by_models)) == (1, True, 5)
    assert server.bodies[-1] == server.bodies[0]


def test_the_request_adapts_to_the_server_once(rate, server):
    server.script += [
        error(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        error(400, "This response_format type is unavailable"),
    ]
    assert rate(max_calls=4).rater.by_schema is False
    assert ["response_format" in body for body in server.bodies] == [True, True, False, False]
    assert [body.get("max_completion_tokens") for body in server.bodies] == [None, 1000, 1000, 1000]
    rate()
    assert not any("response_format" in body for body in server.bodies[4:])


def test_ctrl_c_keeps_the_reply_that_is_under_way(study, rate, server, monkeypatch):
    noticed = threading.Event()
    monkeypatch.setattr("tqdm.tqdm.write", lambda *_, **__: noticed.set())

    def interrupted(body):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        assert noticed.wait(20)
        return answer(body)

    server.script += [answer, interrupted]
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            rate()
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(server.requests) == len(study.answers().by_models) == 2
    assert rate().calls == 4


def test_replies_are_stored_as_they_arrive_and_a_second_run_at_once_is_refused(rate, server):
    def meanwhile(body):
        assert rate(preview=True).stored == 2
        with pytest.raises(CipheError, match="Another run"):
            rate()
        return answer(body)

    server.script += [answer, answer, meanwhile]
    assert rate().calls == len(server.requests) == 6


@pytest.mark.parametrize(
    ("url", "variables", "named", "sent"),
    [
        (URL, {"OPENAI_API_KEY": KEY}, None, None),
        ("https://api.openai.com.example/v1", {"OPENAI_API_KEY": KEY}, None, None),
        ("https://api.openai.com/v1", {"OPENAI_API_KEY": KEY}, None, f"Bearer {KEY}"),
        (f"{URL}/chat/completions/", {"CIPHE_RATER_KEY": f"{KEY}\n"}, None, f"Bearer {KEY}"),
        ("http://gpu.example/v1", {"OURS": KEY}, "OURS", f"Bearer {KEY}"),
    ],
)
def test_a_key_goes_only_where_it_was_meant_for(db, server, monkeypatch, url, variables, named, sent):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    make_study(db, clusters=1)
    ciphe.load("news").rate(url=url, model="small", key_variable=named, max_calls=1)
    (request,) = server.requests
    assert (request.headers.get("Authorization"), request.path_url) == (sent, "/v1/chat/completions")


def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(rate, server, monkeypatch):
    monkeypatch.setenv("CIPHE_RATER_KEY", KEY)
    monkeypatch.setenv("BROKEN", f"{KEY} and more")
    urls = (f"https://me:{KEY}@models.example", f"{URL}?key={KEY}", KEY, "http://gpu.example/v1", "http://[")
    for options in [*({"url": url} for url in urls), {"key_variable": KEY}, {"key_variable": "BROKEN"}]:
        with pytest.raises(InputError) as raised:
            rate(**options)
        assert KEY not in str(raised.value)
    assert server.requests == []

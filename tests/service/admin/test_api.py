import io
import json

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from werkzeug import Request, Response

from ciphe.judgments import Verdict
from ciphe.service.results import current_scores
from tests.service.builders import current, finish, prolific_ids
from tests.service.imports.builders import answers_file, pages, stored

STUDY = "/api/v1/studies/news"


@pytest.fixture
def call(app, token):
    def request(method, url, **options):
        with app.test_client().open(url, method=method, headers=token, **options) as response:
            return response.status_code, response.json

    return request


def test_the_status_is_the_command_lines_with_recruitment_added(db, call, study, run):
    finish(db, study)
    status, body = call("GET", STUDY)
    assert (status, body.pop("recruitment")["ids_to_approve"]) == (200, [prolific_ids(1)[0]])
    assert body.items() <= json.loads(run("status", "news", "--format", "json").stdout).items()
    assert body["conditions"][0]["filled"] == 1
    assert call("GET", "/api/v1/studies")[1]["studies"][0]["name"] == "news"


def test_participants_are_listed_filtered_and_paged(db, call, study):
    everyone = [finish(db, study, who, excluded=() if who == 1 else (0,)).pseudonym for who in range(3)]
    _, body = call("GET", f"{STUDY}/participants?offset=1&limit=1")
    assert (body["total"], [each["pseudonym"] for each in body["participants"]]) == (3, [everyone[1]])
    (failed,) = call("GET", f"{STUDY}/participants?standing=failed")[1]["participants"]
    assert (failed["person"], failed["findings"][0]["rule"]) == (prolific_ids(1)[0], "no_exclusions")


def test_a_verdict_is_recorded_under_the_tokens_owner(db, call, study):
    person = finish(db, study)
    url = f"{STUDY}/participants/{prolific_ids(1)[0]}/verdict"
    status, body = call("PUT", url, json={"verdict": "failed", "reason": "Careless"})
    assert (status, body["standing"], len(body["judgments"])) == (200, "failed", 3)
    assert (body["history"][0]["actor"], body["history"][0]["reason"]) == ("ada (API)", "Careless")
    assert current(db, person).verdict == Verdict.FAILED
    assert person.secret not in json.dumps(body)


@pytest.mark.parametrize(
    "body",
    ['{"verdict": "failed"}', '{"verdict": "failed", "reason": "\\u0000"}',
     '{"verdict": "failed", "reason": "\\ud800"}', "[]", "{", "[" * 50_000],
    ids=["no reason", "nul", "surrogate", "list", "broken", "deep"],
)  # fmt: skip
def test_a_bad_verdict_is_refused_in_json(db, call, study, body):
    url = f"{STUDY}/participants/{finish(db, study).pseudonym}/verdict"
    status, reply = call("PUT", url, data=body, content_type="application/json")
    assert status in (400, 422) and reply["error"]


@pytest.mark.parametrize(
    ("method", "url", "status"),
    [("GET", "/api/v1/nothing", 404), ("POST", STUDY, 405), ("GET", f"{STUDY}x", 404)],
)
def test_a_wrong_address_is_answered_in_json(call, study, method, url, status):
    assert call(method, url)[0] == status and call(method, url)[1]["error"]


def test_an_import_is_previewed_stored_listed_and_undone(db, call, study):
    def send(query=""):
        file = io.BytesIO(answers_file(pages(study, "a")).data), "answers.jsonl"
        return call("POST", f"{STUDY}/imports{query}", data={"files": file})[1]

    assert send("?preview=true")["summary"]["judgments"] == 3 and len(stored(db, study)) == 0
    assert send()["number"] == 1 and len(stored(db, study)) == 3
    assert (send()["number"], send()["summary"]["skipped"]) == (None, {"already stored": 3})
    assert [each["number"] for each in call("GET", f"{STUDY}/imports")[1]["imports"]] == [1]
    assert call("DELETE", f"{STUDY}/imports/1")[1]["judgments"] == 3 and len(stored(db, study)) == 0


def test_scores_are_the_command_lines_whether_or_not_they_are_ready(db, call, study, run):
    def printed(*options):
        return 200, json.loads(run("score", "news", "--format", "json", *options).stdout)

    finish(db, study, 1)
    finish(db, study, 2, name="another")
    assert call("GET", f"{STUDY}/scores") == printed()
    current_scores.refresh(db)
    assert call("GET", f"{STUDY}/scores") == printed()
    assert call("GET", f"{STUDY}/scores?version=2025") == printed("--metrics", "2025")
    assert call("GET", f"{STUDY}/scores?pool=true") == printed("--pool")
    finish(db, study, 3)
    assert call("GET", f"{STUDY}/scores") == printed()


def test_generated_requests_get_no_server_error_and_replies_that_match_the_description(app, db, study, token):
    person = finish(db, study)
    # Schemathesis never closes a response, as a server would.
    served = Request.application(lambda request: Response.from_app(app, request.environ, buffered=True))
    description = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", served)
    description.validate()
    operations = [result.ok() for result in description.get_all_operations()]
    assert len(operations) == sum(
        getattr(view, "guard", "") == "token" for view in app.view_functions.values()
    )

    for operation in operations:

        @settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode), st.booleans())
        def check(case, elsewhere):
            real = {} if elsewhere else {"name": study.name, "who": person.pseudonym}
            case.path_parameters = {key: real.get(key, v) for key, v in (case.path_parameters or {}).items()}
            response = case.call(headers=token)
            assert response.status_code < 500
            case.operation.validate_response(response)

        check()

import io
from importlib import resources

import pytest

from ciphe.service.study import studies
from tests.service.builders import finish

NEWS = resources.files("ciphe.service.demo").joinpath("news.csv").read_bytes()
STUDY_FILE = 'name = "{name}"\ndocuments = "news.csv"\n[design]\ncontrols = 0\n[survey]\ntitle = "{title}"\n'


@pytest.fixture
def create(app, token):
    def post(query="", *, name=None, title="Old", documents=NEWS):
        files = [(io.BytesIO(documents), "news.csv")]
        if name:
            files.append((io.BytesIO(STUDY_FILE.format(name=name, title=title).encode()), "study.toml"))
        with app.test_client().post(f"/api/v1/studies{query}", headers=token, data={"files": files}) as reply:
            return reply.status_code, reply.json

    return post


def titles(db):
    with db.read() as session:
        return {study.name: study.settings.survey.title for study in studies.every(session)}


def test_a_study_is_previewed_created_and_updated_under_the_same_link(db, create):
    _, preview = create("?preview=true", name="pilot")
    assert (preview["stored"], preview["documents"], preview["status"], titles(db)) == (False, 120, None, {})

    _, made = create(name="pilot")
    assert (made["stored"], made["replaces"], titles(db)) == (True, False, {"pilot": "Old"})
    assert made["seats"] == preview["seats"] == sum(each["seats"] for each in made["status"]["conditions"])

    _, updated = create(name="pilot", title="New")
    assert updated["changes"] == [{"key": "survey.title", "old": "Old", "new": "New"}]
    assert updated["status"]["prolific_url"] == made["status"]["prolific_url"]

    _, again = create("?name=pilot")
    assert (again["replaces"], again["changes"], titles(db)) == (True, [], {"pilot": "New"})


def test_a_bad_name_or_a_frozen_study_is_refused_and_nothing_changes(db, create, study):
    finish(db, study)
    before = titles(db)
    status, reply = create("?name=two words")
    assert status == 422 and reply["error"].startswith("name must be")
    assert create(name=study.name)[0] == 409
    assert titles(db) == before

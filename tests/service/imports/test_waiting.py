"""An import holds the write lock, and so may keep a participant waiting."""

from contextlib import closing

from ciphe.service.demo.walker import Walker
from ciphe.service.people import states
from ciphe.service.storage import database
from ciphe.service.web.app import create_app
from tests.service.builders import link, make_study, typed
from tests.service.imports.builders import everything


def test_a_save_that_waits_too_long_gets_the_retry_page_and_then_keeps_the_answer(db, monkeypatch):
    study = make_study(db, clusters=1)
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.2)
    with closing(database.Database(db.config)) as servers:
        walker = Walker(create_app(servers))
        page = walker.submit(walker.submit(walker.open(link(study))))
        with db.write() as session:
            states.lock_all(session, study.id)
            page = walker.submit(page, typed(page, name="kept"))
        assert (page.status, page.hidden["name"], everything(db)["judgments"]) == (503, "kept", [])
        assert "Completion code" in walker.submit(page).html
    assert [row.name for row in everything(db)["judgments"]] == ["kept"]

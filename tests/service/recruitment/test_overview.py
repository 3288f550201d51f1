import pytest
from sqlalchemy import event

from ciphe.settings import ProlificSettings
from tests.service import builders


@pytest.fixture
def by_hand(make_world, monkeypatch):
    monkeypatch.delenv("PROLIFIC_API_TOKEN")
    return make_world(seats=4, terms=ProlificSettings(reward=4))


def test_without_a_token_it_says_how_many_places_to_add_and_whom_to_approve(by_hand, db):
    builders.finish(db, by_hand.study, 1)
    builders.finish(db, by_hand.study, 2, excluded=())
    builders.consent(db, by_hand.study, 3)
    builders.consent(db, by_hand.study, 4, agreed=False)
    standing = by_hand.overview()
    assert (standing.automatic, standing.places_needed, standing.places_to_add) == (False, 5, 1)
    assert standing.ids_to_approve == [builders.prolific_ids(who)[0] for who in (1, 2)]
    assert (standing.money.spent, standing.money.at_most, standing.stalled) == (0, 2000, False)


def test_the_number_of_queries_does_not_grow(make_world, db):
    world, counts = make_world(seats=9).publish(), []
    statements = []
    event.listen(db.engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))
    for _ in range(2):
        world.finish(fails=True)
        world.lapse(world.answer(world.arrive()))
        world.submit(world.arrive(), "NOCODE")
        world.sync()
        statements.clear()
        standing = world.overview()
        counts.append(len(statements))
    assert counts[0] == counts[1]
    assert [len(standing.unpaid), len(standing.owed), len(standing.unfinished)] == [1, 2, 2]

import pytest

from ciphe.service.errors import Conflict
from ciphe.service.recruitment import publishing


@pytest.mark.parametrize("below", [1, float("nan")])
def test_a_cap_below_the_most_that_it_can_cost_publishes_nothing(make_world, prolific, db, api, below):
    world = make_world()
    with pytest.raises(Conflict, match="above the cap"):
        publishing.publish(db, api, world.name, cap=world.quote().cost_at_most - below, actor="ada")
    assert (prolific.studies, world.overview().cap, world.history("budget")) == ({}, None, [])


def test_a_cap_that_is_just_enough_publishes_and_bounds_the_spending(make_world, prolific, db, api):
    world = make_world()
    cap = world.quote().cost_at_most
    prolific_id, quote = publishing.publish(db, api, world.name, cap=cap, actor="ada")
    assert prolific.studies[prolific_id]["status"] != "UNPUBLISHED"
    assert world.overview().money.at_most == quote.cost_at_most == cap

import random
from collections import Counter
from dataclasses import replace

import pytest

from ciphe.design import ClusterKey, Corpus, Document
from ciphe.errors import InputError
from ciphe.estimation.estimates import Evidence
from ciphe.estimation.mixed_model import estimate
from ciphe.judgments import Judgment
from ciphe.sampling import chosen_clusters, compile_design
from ciphe.settings import DesignSettings, Settings
from ciphe.top_ups import TopUp, draw_top_up

DOCUMENTS = [Document(str(n), f"Title {n}", f"Text {n}") for n in range(1200)]


def clusters(name, count):
    return {ClusterKey(name, str(k)): DOCUMENTS[k::count] for k in range(count)}


def drawn(given, *, added=None, conditions=("FT",), chosen=None, design=None, **wanted):
    """Return a 2 x 3 design, its top-up, and the cluster of each page of the top-up's seats."""
    design = design or DesignSettings(samples_per_cluster=2, judgments_per_sample=3, controls=0)
    settings = Settings("news", conditions, design)
    first = compile_design(Corpus(given), settings).design
    top_up = TopUp(list(given), chosen or list(given), newcomers=list(added or ()), **wanted)
    later = draw_top_up(Corpus(given | (added or {})), settings, first, top_up)
    both = replace(first, rounds={**first.rounds, 2: later})
    seats = [[ClusterKey(*both.samples[id].key[:2]) for id in seat.samples] for seat in later.seats.values()]
    assert all(len(set(seat)) == len(seat) <= first.paid_pages for seat in seats)
    return both, later, seats


def judgments(design):
    return Counter((seat.condition, id) for seat in design.seats.values() for id in seat.samples)


def test_more_samples_and_judgments_leave_every_sample_level_in_every_condition():
    both, later, _ = drawn(clusters(None, 20), conditions=("FT", "UF"), samples=1, judgments=2)
    assert (len(both.samples), len(later.seats)) == (60, 2 * 18)
    assert list(judgments(both).values()) == [5] * 120
    shown = [id for sample in both.samples.values() for id in sample.documents]
    assert len(set(shown)) == len(shown)


def test_one_chosen_cluster_gets_what_was_asked_and_others_fill_its_seats():
    weak = ClusterKey(None, "7")
    both, _, seats = drawn(clusters(None, 20), chosen=[weak], samples=2)
    assert [(len(seat), weak in seat) for seat in seats] == [(10, True)] * 6
    assert set(judgments(both).values()) == {3}


@pytest.mark.parametrize("seats", [3, 7, 20])
def test_so_many_seats_get_as_many_whole_samples_as_fit_spread_over_clusters_and_clusterings(seats):
    given = clusters("a", 20) | clusters("b", 10)
    both, later, _ = drawn(given, seats=seats)
    added = Counter(ClusterKey(*sample.key[:2]) for sample in later.samples.values())
    assert (len(later.seats), added.total()) == (seats, seats * 10 // 3)
    assert max(added.values()) - min(added[key] for key in given) <= 1
    assert abs(sum(key.clustering == "b" for key in added.elements()) - added.total() / 3) <= 1
    assert set(judgments(both).values()) == {3}


def test_everyone_who_judges_a_newcomer_also_judges_each_earlier_clustering():
    both, later, seats = drawn(clusters("a", 20) | clusters("b", 20), added=clusters("new", 15))
    assert Counter(s.cluster for s in later.samples.values() if s.clustering == "new") == dict.fromkeys(
        map(str, range(15)), 2
    )
    assert set(judgments(both).values()) == {3}
    for seat in seats:
        shares = Counter(key.clustering for key in seat)
        assert shares["new"] >= 5 and shares["a"] and shares["b"]


def test_a_newcomer_that_is_as_good_is_not_behind_because_its_judges_are_stricter():
    given, added = clusters("a", 20), clusters("new", 20)
    both, later, _ = drawn(given, added=added)
    rng, judged = random.Random(1), []
    for id, seat in both.seats.items():
        strictness = rng.uniform(0.1, 0.3) + (0.2 if id in later.seats else 0)
        for sample in map(both.samples.get, seat.samples):
            out = tuple(document for document in sample.documents if rng.random() < strictness)
            judged.append(
                Judgment(str(id), sample.cluster, sample.documents, out, clustering=sample.clustering)
            )
    gap = estimate(Evidence(judged, dict.fromkeys(given | added, 60))).differences["a", "new"]
    assert abs(gap.estimate) < 0.07 and gap.margin < 0.08


def test_no_seat_is_longer_than_those_that_the_reward_was_set_for():
    _, _, seats = drawn(clusters(None, 4), added=clusters("new", 30))
    assert max(map(len, seats)) == 4


def test_too_large_a_top_up_is_refused_before_anything_is_drawn():
    with pytest.raises(InputError, match="more than 1,000,000 judgments"):
        drawn(clusters(None, 20), samples=1000, judgments=1000)


def test_the_clusters_that_were_drawn_stay_chosen_when_a_clustering_is_added():
    wanted, first = DesignSettings(clusters=5), dict.fromkeys(clusters("a", 30), 40)
    before = chosen_clusters(first, wanted, [])
    after = chosen_clusters(first | dict.fromkeys(clusters("b", 30), 40), wanted, [], set(before))
    assert after[:5] == before and len(after) == 10

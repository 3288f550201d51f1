import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ciphe.design import BASELINES, ClusterKey, Corpus, Document
from ciphe.errors import InputError
from ciphe.sampling import compile_design, page_order
from ciphe.settings import DesignSettings, Settings, SurveySettings

WORDS = ["birds wings nests", "trains rails depots", "storms winds gales", "cheese milk rind", "chess rooks"]


def corpus_of(*sizes, clustering=None):
    return Corpus(
        {
            ClusterKey(clustering, f"c{c}"): [
                Document(f"{c}-{i}", f"Title {c} {i}", f"{WORDS[c % len(WORDS)]} item{i}")
                for i in range(size)
            ]
            for c, size in enumerate(sizes)
        }
    )


def design_of(corpus, conditions=("FT",), **design):
    return compile_design(
        corpus, Settings("s", conditions, DesignSettings(**{"controls": 0, **design}))
    ).design


def test_the_papers_design_gives_twenty_seats_a_condition_that_all_see_the_same_pages():
    design = design_of(
        corpus_of(*[30] * 14),
        ("FT", "UF", "TAX"),
        clusters=10,
        samples_per_cluster=1,
        judgments_per_sample=20,
    )
    assert Counter(seat.condition for seat in design.seats.values()) == {"FT": 20, "UF": 20, "TAX": 20}
    assert {seat.samples for seat in design.seats.values()} == {tuple(range(10))}
    assert len(design.cluster_sizes) == 14


@given(
    sizes=st.lists(st.integers(1, 45), max_size=25),
    samples=st.integers(1, 4),
    judgments=st.integers(1, 7),
    pages=st.integers(1, 12),
    seed=st.integers(0, 99),
)
def test_any_design_is_balanced_and_never_shows_one_cluster_twice(sizes, samples, judgments, pages, seed):
    sizes = [10, *sizes]
    design = design_of(
        corpus_of(*sizes),
        ("FT", "UF"),
        samples_per_cluster=samples,
        judgments_per_sample=judgments,
        pages_per_participant=pages,
        seed=seed,
    )
    assert Counter(s.cluster for s in design.samples.values()) == +Counter(
        {f"c{c}": min(samples, size // 10) for c, size in enumerate(sizes)}
    )
    shown = [id for sample in design.samples.values() for id in sample.documents]
    assert len(shown) == len(set(shown)) == 10 * len(design.samples)
    assert all(f"c{id.split('-')[0]}" == s.cluster for s in design.samples.values() for id in s.documents)

    for condition in ("FT", "UF"):
        seats = [seat.samples for seat in design.seats.values() if seat.condition == condition]
        assert Counter(i for seat in seats for i in seat) == dict.fromkeys(
            range(len(design.samples)), judgments
        )
        assert all(len({design.samples[i].cluster for i in seat}) == len(seat) for seat in seats)
        lengths = [len(seat) for seat in seats]
        assert 1 <= min(lengths) <= max(lengths) <= min(pages, min(lengths) + 1)


def test_the_seed_alone_decides_the_design():
    corpus = corpus_of(50, 60, 70)
    assert design_of(corpus, controls=1) == design_of(corpus, controls=1)
    assert design_of(corpus).samples != design_of(corpus, seed=2).samples


def test_every_document_of_a_cluster_is_about_as_likely_to_be_drawn():
    corpus = corpus_of(20)
    drawn = Counter(
        id
        for seed in range(300)
        for id in design_of(corpus, samples_per_cluster=1, seed=seed).samples[0].documents
    )
    assert len(drawn) == 20
    assert all(115 < times < 185 for times in drawn.values())


def test_small_clusters_are_listed():
    notes = " ".join(design_of(corpus_of(9, 25, 40)).notes)
    assert "under 10 documents: c0." in notes
    assert "given fewer: c1." in notes


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"clusters": ("c01",)}, "Did you mean “c[01]”"),
        ({"clusters": 3}, "asks for 3, but the documents have only 2"),
        ({"clusters": ("c0",), "first": ("c1",)}, "not in the study: c1"),
        ({"documents_per_sample": 30}, "the largest has 20"),
        ({"judgments_per_sample": 900_000}, "more than 1,000,000 judgments"),
    ],
)
def test_an_impossible_design_names_its_cause(design, message):
    with pytest.raises(InputError, match=message):
        design_of(corpus_of(20, 10, 3), **design)


@pytest.mark.parametrize("controls", [1, 2])
def test_each_seat_ends_with_controls_of_eight_alike_and_two_distant_that_it_has_not_seen(controls):
    settings = Settings("s", ("FT",), DesignSettings(controls=controls))
    design, documents = compile_design(corpus_of(40, 40, 40, 40), settings)
    for seat in design.seats.values():
        pages = [design.samples[i] for i in page_order(seat, design.samples, (), random.Random(1))]
        assert [page.control for page in pages] == [False] * 4 + [True] * controls
        assert len({id for page in pages for id in page.documents}) == 10 * len(pages)
        for control in pages[4:]:
            [cluster] = {id.split("-")[0] for id in control.documents if id not in control.intruders}
            assert [id.split("-")[0] != cluster for id in control.intruders] == [True, True]
            assert set(control.documents) <= set(documents)


def test_a_control_takes_the_documents_that_are_alike_from_a_mixed_cluster():
    mixed = [Document(f"m{i}", "", f"odd{i} ends{i}") for i in range(60)]
    alike = [Document(f"a{i}", "", f"glacier ice moraine n{i}") for i in range(20)]
    others = [Document(f"o{i}", "", f"other{i}") for i in range(15)]
    corpus = Corpus({ClusterKey(None, "mixed"): mixed + alike, ClusterKey(None, "rest"): others})
    *_, control = design_of(corpus, controls=1, samples_per_cluster=1).samples.values()
    assert Counter(id[0] for id in control.documents) == {"a": 8, "o": 2}


def test_without_spare_documents_there_is_no_control_and_a_note_says_so():
    design = design_of(corpus_of(12, 12), controls=1)
    assert not any(sample.control for sample in design.samples.values())
    assert any(note.startswith("No control page") for note in design.notes)


def test_pages_are_shuffled_but_open_with_an_easy_cluster():
    design = design_of(corpus_of(*[10] * 8), clusters=6, first=("c2", "c5"))
    orders = [page_order(design.seats[0], design.samples, ("c2", "c5"), random.Random(i)) for i in range(40)]
    assert {design.samples[order[0]].cluster for order in orders} == {"c2", "c5"}
    assert len(set(map(tuple, orders))) > 30


def test_easy_clusters_are_dealt_to_as_many_seats_as_they_can_reach():
    design = design_of(corpus_of(*[40] * 20), first=("c3", "c7"))
    assert all(
        any(design.samples[i].cluster in ("c3", "c7") for i in seat.samples) for seat in design.seats.values()
    )


def test_baselines_are_a_random_cluster_and_one_split_in_half():
    design = design_of(corpus_of(40, 40, 40, 40), baselines=("random", "split"))
    sources = {
        name: [
            Counter(id[0] for id in s.documents)
            for s in design.samples.values()
            if (s.clustering, s.cluster) == (BASELINES, name)
        ]
        for name in ("random", "split")
    }
    assert [sorted(mix.values()) for mix in sources["split"]] == [[5, 5]] * 4
    assert len(sum(sources["random"], Counter())) == 4


def test_each_clustering_gives_its_own_clusters_and_seats_mix_them():
    both = {**corpus_of(*[10] * 6, clustering="a").clusters, **corpus_of(*[11] * 4, clustering="b").clusters}
    design = design_of(Corpus(both), clusters=3)
    assert Counter(sample.clustering for sample in design.samples.values()) == {"a": 3, "b": 3}
    assert all(
        {design.samples[i].clustering for i in seat.samples} == {"a", "b"} for seat in design.seats.values()
    )


def test_a_long_text_is_cut_between_words():
    corpus = Corpus({ClusterKey(None, "c"): [Document(str(i), "T", "lengthy " * 100) for i in range(10)]})
    settings = Settings("s", design=DesignSettings(controls=0), survey=SurveySettings(text_length=100))
    assert compile_design(corpus, settings).documents["0"].text == "lengthy " * 12 + "…"

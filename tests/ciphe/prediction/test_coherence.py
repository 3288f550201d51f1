import random
import unicodedata

import pytest

from ciphe.design import ClusterKey, Corpus, Document
from ciphe.prediction import coherence as module
from ciphe.prediction.coherence import Coherence, Texts, coherence

FARM = ("barley", "wheat", "harvest", "plough", "field")
SKY = ("comet", "orbit", "planet", "lunar", "solar")
# From gensim 4.4.0: CoherenceModel(topics=list(GENSIM), texts=texts(), dictionary=Dictionary(texts()),
# coherence=...).get_coherence_per_topic(), with "c_npmi" and "c_v".
GENSIM = {
    FARM: (-0.2027197, 0.9625836),
    SKY: (-0.1876212, 0.7024877),
    ("barley", "comet", "word1", "word2", "field", "solar"): (-0.4068524, 0.2193617),
}


def texts():
    """Texts that are shorter than each window, as long and longer, with words that repeat within one."""
    rng = random.Random(1)
    common = [f"word{n}" for n in range(60)]
    lengths = [0, 1, 4, 9, 10, 11, 30, 109, 110, 111, 150, 260]
    return [rng.choices([*(FARM, SKY)[n % 2], *common], k=length) for n, length in enumerate(lengths)]


def corpus_of(**clusters):
    return Corpus(
        {
            ClusterKey(None, label): [Document(f"{label}{n}", "", text) for n, text in enumerate(its)]
            for label, its in clusters.items()
        }
    )


def test_both_measures_equal_gensims():
    found = Texts(texts()).measure(GENSIM)
    for topic, expected in GENSIM.items():
        assert (found[topic].npmi, found[topic].c_v) == pytest.approx(expected, abs=1e-6)


def test_a_mixed_cluster_is_less_coherent_whatever_other_clusterings_there_are():
    alone = corpus_of(farm=[" ".join(FARM)] * 4, sky=[" ".join(SKY)] * 4, sea=["whale squid coral"] * 8)
    farm, sky, _ = alone.clusters.values()
    found = coherence(Corpus({**alone.clusters, ClusterKey("other", "mixed"): farm + sky}))
    mixed, clean = found.pop(ClusterKey("other", "mixed")), found[ClusterKey(None, "farm")]
    assert (clean.words, clean.npmi, clean.c_v) == (FARM, pytest.approx(1), pytest.approx(1))
    assert mixed.npmi < 0.1 and mixed.c_v < 0.5
    assert found == coherence(alone)


@pytest.mark.parametrize(
    ("common", "one", "other"),
    [
        ("eller också", "skörd åker vete råg plöja säden", "måne stjärna komet rymden solen"),
        ("который также", "урожай поле пшеница плуг ячмень", "комета орбита планета луна солнце"),
        ("我们", "农民收割小麦", "彗星绕着太阳"),
    ],
)
def test_other_languages_need_no_list_of_stop_words(common, one, other):
    decomposed = unicodedata.normalize("NFD", one)
    found = coherence(corpus_of(a=[f"{common} {one}", f"{common} {decomposed}"], b=[f"{common} {other}"] * 2))
    first = found[ClusterKey(None, "a")]
    assert len(first.words) == 5 and all(word in one for word in first.words)
    assert first.npmi == pytest.approx(1)


def test_too_few_words_give_no_value():
    found = coherence(corpus_of(few=["barley wheat"] * 3, none=["", "1 2 3"], lone=[" ".join(SKY)]))
    assert [each.words for each in found.values()] == [("barley", "wheat"), (), ()]
    assert {(each.npmi, each.c_v) for each in found.values()} == {(None, None)}
    assert list(coherence(corpus_of(empty=["", "?"])).values()) == [Coherence((), None, None)]


def test_a_large_corpus_is_read_only_as_far_as_each_documents_share(monkeypatch):
    monkeypatch.setattr(module, "MOST_TOKENS", 20)
    found = coherence(corpus_of(a=[" ".join(FARM) + " tractor"] * 2, b=[" ".join(SKY)] * 2))
    assert found[ClusterKey(None, "a")].words == FARM

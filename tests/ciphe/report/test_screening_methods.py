from dataclasses import replace

from ciphe import Answers, Verdict
from ciphe.answers import Flow
from ciphe.repeats import sample_of
from ciphe.report.analysis import Analysis
from ciphe.report.screening_methods import flag_reasons, screening_sentences
from ciphe.settings import Settings
from tests.ciphe.explanations.builders import EVERYTHING, MACEDONIA, cluster

TODAY = {"earlier_rules": 0, "given_verdicts": 0, "overruled": 0, "flagged_for": {}}


def study(**flow):
    """Three people, one of whom failed for reasons that their exclusions do not show."""
    judgments = cluster(*[MACEDONIA] * 3, verdict=Verdict.ACCEPTED, name="Birds")
    judgments[0] = replace(judgments[0], verdict=Verdict.FAILED)
    drawn = frozenset(map(sample_of, judgments))
    return Answers(judgments, settings=Settings("s"), flow=Flow(accepted=2, failed=1, **flow), drawn=drawn)


def text_of(answers):
    return " ".join(screening_sentences(Analysis.of(answers, load_model=False)))


def test_a_verdict_that_took_the_texts_is_not_counted_as_overruled():
    text = text_of(study(**TODAY, failed_screening=1))
    assert "names that said nothing about the documents shown" in text
    assert [
        claim for claim in ("departs", "0.1", "reason", "control", "pasting", "median") if claim in text
    ] == []


def test_an_admins_failure_is_told_apart():
    text = text_of(study(**TODAY | {"overruled": 1}, failed_screening=0))
    assert "For 1 participant, the final verdict departs" in text
    assert "none broke the screening rules; for 1 the reason was another" in text


def test_an_archive_of_the_first_release_is_described_by_that_releases_rules():
    text = text_of(study())
    assert "Under the rules of ciphe 0.1, emptying most pages and" in text
    assert "Whether a researcher changed any verdict is not on record." in text
    assert "said nothing" not in text


def test_each_set_of_rules_is_given_with_its_number_of_people():
    text = text_of(study(**TODAY | {"earlier_rules": 1, "given_verdicts": 1}, unscreened=2))
    for fact in (
        "careless work, for 1 participant, were",
        "ciphe 0.1, which screened 1 participant,",
        "The verdicts of 1 participant came with the answers",
        "We left out 2 participants who had no verdict yet.",
    ):
        assert fact in text


def test_a_bare_file_says_what_its_flags_are_for_and_claims_no_control():
    judgments = cluster(EVERYTHING, EVERYTHING, "..........", MACEDONIA, verdict=None)
    assert flag_reasons(Analysis.of(judgments)).endswith(
        "for: excluded everything (1) and no exclusions (2)."
    )
    assert "excluded nothing throughout were flagged." in text_of(judgments)


def test_stored_flags_get_their_recorded_reasons_or_none():
    judgments = cluster(EVERYTHING, EVERYTHING, verdict=Verdict.FLAGGED)
    assert flag_reasons(Analysis.of(judgments)) == ""
    assert "The verdicts came with the answers" in text_of(judgments)
    recorded = Answers(judgments, flow=Flow(flagged=2, flagged_for={"empty_names": 2}))
    assert flag_reasons(Analysis.of(recorded)).endswith("for: empty names (2).")

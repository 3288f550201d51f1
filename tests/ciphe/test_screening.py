from dataclasses import replace

import pytest

from ciphe.judgments import Judgment, Rating, Verdict
from ciphe.screening import counts_in_scores, screen, verdict, with_verdicts
from ciphe.settings import ScreeningSettings

SHOWN = ("a", "b", "c", "d")
DEFAULT = ScreeningSettings()


def pages(count=6, who="p", **changes):
    ratings = {"inclusion": Rating.AGREE, "naming": Rating.NEUTRAL}
    honest = [
        Judgment(who, str(i), SHOWN, ("a",), name=f"n{i}", ratings=ratings, seconds=60) for i in range(count)
    ]
    return [replace(judgment, **changes) for judgment in honest]


def control(*excluded):
    return Judgment("p", "control", SHOWN, excluded, control=True, intruders=("c", "d"))


@pytest.mark.parametrize(
    ("judgments", "rules", "expected"),
    [
        ([*pages(), control("c", "d")], [], Verdict.ACCEPTED),
        ([*pages(excluded=()), control("c", "d")], [], Verdict.ACCEPTED),
        ([*pages(excluded=()), control()], ["no_exclusions"], Verdict.FAILED),
        (pages(excluded=()), ["no_exclusions"], Verdict.FLAGGED),
        ([*pages(), control()], ["missed_intruders"], Verdict.FLAGGED),
        ([*pages(), control("c")], ["missed_intruders"], Verdict.FLAGGED),
        (pages(excluded=SHOWN), ["excluded_everything"], Verdict.FLAGGED),
        ([*pages(1, excluded=SHOWN), *pages()[1:]], [], Verdict.ACCEPTED),
        (pages(seconds=14), ["speed"], Verdict.FLAGGED),
        ([*pages(1, seconds=1), *pages()[1:]], [], Verdict.ACCEPTED),
        ([*pages(3, name="News"), *pages(3, name=" news ")], ["one_name"], Verdict.FLAGGED),
        (pages(ratings={"inclusion": Rating.AGREE}), ["identical_ratings"], Verdict.FLAGGED),
        (pages(2, name="x", ratings={"inclusion": Rating.AGREE}), [], Verdict.ACCEPTED),
        (pages(name=None, ratings={}, seconds=None), [], Verdict.ACCEPTED),
    ],
)
def test_only_excluding_nothing_despite_a_control_fails_and_other_signs_flag(judgments, rules, expected):
    findings = screen(judgments, DEFAULT)
    assert [finding.rule for finding in findings] == rules
    assert verdict(findings) == expected


def test_the_papers_rule_fails_without_a_control_and_the_mild_rule_never_does():
    assert verdict(screen(pages(excluded=()), ScreeningSettings("fail"))) == Verdict.FAILED
    assert verdict(screen([*pages(excluded=()), control()], ScreeningSettings("flag"))) == Verdict.FLAGGED


def test_a_stored_verdict_is_not_screened_again():
    judgments = pages(1, "kept", excluded=(), verdict=Verdict.ACCEPTED) + pages(1, "new", excluded=())
    screened = with_verdicts([*judgments, control("c", "d")], ScreeningSettings("fail"))
    assert [j.verdict for j in screened] == [Verdict.ACCEPTED, Verdict.FAILED, Verdict.ACCEPTED]
    assert [counts_in_scores(j) for j in screened] == [True, False, False]

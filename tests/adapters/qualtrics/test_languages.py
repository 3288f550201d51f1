"""Exports from accounts and spreadsheets in other languages."""

import pytest

from ciphe.errors import InputError
from tests.adapters.mapping.study import inspect, read
from tests.adapters.qualtrics.exports import as_csv, as_xlsx

NAMES = ["StartDate", "EndDate", "Status", "Progress", "Finished", "ResponseId", "DistributionChannel", "Q1"]
IDS = ["startDate", "endDate", "status", "progress", "finished", "_recordId", "distributionChannel", "QID1"]
LABELS = ["Początek", "Koniec", "Typ odpowiedzi", "Postęp", "Ukończono", "Identyfikator", "Kanał", "Które?"]
MAPPING = 'cluster = "1"\ndocuments = ["a", "b", "c"]\nticks = "Q1"\nticked = "exclude"\nseen = true\n'


def table(*responses):
    """Each response is its status, progress, finished and channel."""
    rows = [
        ["2025-03-04 10:00:00", "2025-03-04 10:05:00", status, progress, finished, f"R_{n}", channel, "c"]
        for n, (status, progress, finished, channel) in enumerate(responses)
    ]
    return [NAMES, LABELS, [f'{{"ImportId":"{id}"}}' for id in IDS], *rows]


@pytest.mark.parametrize(
    ("save", "ordinary", "preview", "true", "false"),
    [
        (as_csv, "IP Address", "Survey Preview", "PRAWDA", "FAŁSZ"),
        (as_csv, "IP-адрес", "Предпросмотр опроса", "ИСТИНА", "ЛОЖЬ"),
        (as_csv, "IPアドレス", "アンケートのプレビュー", "真", "偽"),
        (as_csv, "Tavallinen", "Esikatselu", "TOSI", "EPÄTOSI"),
        (as_xlsx, "Adres IP", "Podgląd ankiety", "Prawda", "Fałsz"),
    ],
)
def test_real_preview_and_unfinished_rows_are_told_apart_in_any_language(
    save, ordinary, preview, true, false
):
    real = (ordinary, "100", true, "anonymous")
    stopped = [(ordinary, progress, false, "anonymous") for progress in ("40", "7", "100")]
    export = save(table((preview, "100", true, "preview"), real, real, *stopped))

    for contents in (inspect(export), read(export, mapping=MAPPING)):
        assert (contents.responses, contents.skipped_counts) == (2, {"preview": 1, "unfinished": 3})
    assert [judgment.excluded for judgment in contents.judgments] == [("c",)] * 2


def test_translated_spam_and_imported_rows_stay_out():
    statuses = ("IP-Adresse", "Spam", "Importiert")
    contents = inspect(as_csv(table(*((status, "100", "Wahr", "anonymous") for status in statuses))))

    assert (contents.responses, contents.skipped_counts) == (1, {"spam": 1, "imported": 1})


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (("Roskaposti", "100", "True", "anonymous"), "row 5: “Roskaposti” is not a Qualtrics status"),
        (("IP-osoite", "100", "maybe", "anonymous"), "row 5: Finished is “maybe”"),
    ],
)
def test_a_word_whose_meaning_nothing_shows_is_refused(odd, message):
    with pytest.raises(InputError, match=message):
        inspect(as_csv(table(("IP-osoite", "100", "True", "anonymous"), odd)))

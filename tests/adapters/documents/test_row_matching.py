"""Each row of a matrix goes to the document that it names."""

import unicodedata
from urllib.parse import quote

import pytest

from ciphe.errors import InputError
from tests.adapters.documents.builders import (
    DOCUMENTS,
    GROUPS,
    IDS,
    SHUFFLED,
    TEXTS,
    THETA,
    TOPICS,
    groups,
    mallet,
    r_table,
    read,
    without,
)

IN_ORDER = range(12)
NAMED = THETA.set_axis(["Topic1", "Topic2", "Topic3"], axis=1)
ACCENTED = [f"år {n} (50%).txt" for n in IN_ORDER]
NESTED = [f"{'abc'[n % 3]}/{n // 3}.txt" for n in IN_ORDER]
UNEVEN = [f"{'old/' if n % 2 else ''}{n // 2}.txt" for n in IN_ORDER]


def each(form, names=IDS):
    return [form.format(name) for name in names]


SPELLINGS = {
    "the same": (IDS, IDS),
    "URL and file name": (each("{}.txt"), each("file:/home/me/texts/{}.txt")),
    "URL and stem": (IDS, each("file:///home/me/texts/{}.txt")),
    "stem and file name": (each("{}.txt"), IDS),
    "another extension": (each("{}.pdf"), each("texts/{}.txt")),
    "Windows path": (each("texts/{}.txt"), each("C:\\Users\\Me Too\\texts\\{}.txt")),
    "Windows URL": (each("D:\\texts\\{}.TXT"), each("file:/C:/Users/Me%20Too/texts/{}.txt")),
    "another letter case": ([id.upper() for id in IDS], each("/texts/{}.txt")),
    "percent-encoding": (ACCENTED, each("file:/texts/{}", map(quote, ACCENTED))),
    "accents apart": (ACCENTED, each("/texts/{}", [unicodedata.normalize("NFD", n) for n in ACCENTED])),
    "one name in several folders": (NESTED, each("file:/texts/{}", NESTED)),
    "one name at two depths": (UNEVEN, each("file:/texts/{}", UNEVEN)),
    "dots in the id": (each("v1.{}", IN_ORDER), each("/texts/v1.{}.txt", IN_ORDER)),
    "numbers": (range(101, 113), range(101, 113)),
    "numbers from 1": (SHUFFLED, SHUFFLED),
    "numbered files": (range(1, 13), each("file:/texts/{}.txt", range(1, 13))),
    "lost zeros": (each("{:04}", range(101, 113)), range(101, 113)),
    "row numbers from 0": (IDS, IN_ORDER),
    "row numbers from 1": (IN_ORDER, range(1, 13)),
    "quanteda's row numbers": (IDS, each("text{}", range(1, 13))),
}


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(("ids", "names"), SPELLINGS.values(), ids=SPELLINGS)
def test_mallets_names_find_their_documents_in_any_order(ids, names, sparse):
    assert groups(read(DOCUMENTS.assign(id=ids), mallet(names, sparse=sparse))) == GROUPS


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("names", [IDS, ["no-name"] * 12])
def test_mallets_lines_may_have_been_sorted(names, sparse):
    lines = mallet(names, IN_ORDER, sparse=sparse).splitlines(keepends=True)
    assert groups(read(DOCUMENTS, "".join(sorted(lines, reverse=True)))) == GROUPS


@pytest.mark.parametrize("heading", ["filename", "title", "source"])
def test_the_names_may_be_in_any_column_of_the_documents(heading):
    documents = DOCUMENTS.assign(id=IN_ORDER, **{heading: each("{}.txt")})
    assert groups(read(documents, mallet(each("file:/texts/{}.txt")))) == GROUPS


@pytest.mark.parametrize(
    ("documents", "matrix"),
    [
        (DOCUMENTS, r_table(NAMED.iloc[SHUFFLED])),
        (DOCUMENTS, THETA.iloc[SHUFFLED].to_csv()),
        (DOCUMENTS, THETA.iloc[SHUFFLED].to_csv(header=False)),
        (DOCUMENTS, THETA.set_axis(range(0, 24, 2)).to_csv()),
        (DOCUMENTS.set_axis(range(50, 62)).to_csv(), THETA.set_axis(range(50, 62)).iloc[SHUFFLED].to_csv()),
        (DOCUMENTS, r_table(NAMED.assign(docnum=range(1, 13)).iloc[SHUFFLED].reset_index(drop=True))),
        (DOCUMENTS, r_table(NAMED.assign(ref=IDS).iloc[SHUFFLED].reset_index(drop=True))),
        (DOCUMENTS, NAMED.assign(text=TEXTS).iloc[SHUFFLED]),
        (DOCUMENTS.assign(id=range(1, 13)).iloc[SHUFFLED], NAMED.assign(doc_id=range(1, 13))),
        (DOCUMENTS.assign(id=[n + 1 for n in SHUFFLED]), r_table(NAMED.assign(docnum=range(1, 13)))),
    ],
    ids=range(10),
)
def test_a_tables_names_or_row_numbers_outrank_its_order(documents, matrix):
    assert groups(read(documents, matrix)) == GROUPS


def test_a_column_that_is_alike_in_both_files_does_not_vouch_for_their_order():
    party, numbers = ["Left", "Right"] * 6, range(101, 113)
    matrix = NAMED.assign(id=numbers).iloc[SHUFFLED].assign(party=party)
    assert groups(read(DOCUMENTS.assign(id=numbers, party=party), matrix)) == GROUPS


@pytest.mark.parametrize("names", [IDS, range(1, 13)])
def test_a_document_that_a_named_matrix_lacks_is_counted_and_lowers_the_coverage(names):
    corpus = read(DOCUMENTS, mallet(names, [row for row in SHUFFLED if row != 3]))
    assert groups(corpus) == without("Bass")
    assert (corpus.set_aside, corpus.unclustered, corpus.size) == ({"not in the matrix": 1}, 1, 12)


@pytest.mark.parametrize("kept", [True, False])
@pytest.mark.parametrize("columns", [["text"], ["id", "text"]])
def test_an_empty_text_may_or_may_not_have_a_row(columns, kept):
    documents = DOCUMENTS.assign(text=[text if row != 3 else "" for row, text in enumerate(TEXTS)])
    assert groups(read(documents[columns], THETA if kept else THETA.drop(3))) == without("Bass")


@pytest.mark.parametrize(
    ("documents", "matrix", "message"),
    [
        (
            DOCUMENTS,
            mallet(each("file:/texts/other-{}.txt")),
            "other-item7.txt” that is not in the documents",
        ),
        (
            DOCUMENTS[["text"]],
            mallet(each("file:/texts/{}.txt")),
            "not in the documents file, nor are 11 more",
        ),
        (DOCUMENTS[["text"]], mallet(IDS), "Give the documents an id column"),
        (DOCUMENTS, mallet(range(101, 113), IN_ORDER), "“101” that is not"),
        (DOCUMENTS, THETA.set_axis([n * 3 for n in SHUFFLED]).to_csv(), "“18” that is not"),
        (DOCUMENTS[1:], mallet(IDS), "“item1” that is not"),
        (
            DOCUMENTS.assign(id=each("doc{}", range(2, 14))),
            mallet(each("doc{}", range(1, 13))),
            "“doc1” that",
        ),
        (DOCUMENTS.assign(id=range(2, 14)), NAMED.assign(id=range(1, 13)), "“1” that is not"),
        (DOCUMENTS.assign(id=NESTED), mallet([name[2:] for name in NESTED]), "each once"),
        (DOCUMENTS, mallet([*IDS[:11], "item1.txt"]), "more than one row for the document “item1”"),
        (DOCUMENTS.assign(id=range(1, 13)), NAMED[1:].assign(id=range(1, 12)), "11 rows and there are 12"),
        (DOCUMENTS.iloc[SHUFFLED].to_csv(), THETA.to_csv(), "same numbers in another order"),
        (
            DOCUMENTS.assign(id=IN_ORDER),
            "docId,filename,toptopics...\n" + mallet(each("/texts/{}.txt"), sparse=True, separator=","),
            "item7.txt” that is not",
        ),
        (DOCUMENTS, DOCUMENTS.assign(id=each("x{}"), topic=TOPICS)[["id", "topic"]], "“xitem1” that is not"),
    ],
    ids=range(14),
)
def test_names_that_do_not_find_their_documents_are_refused_and_never_go_by_position(
    documents, matrix, message
):
    with pytest.raises(InputError, match=message):
        read(documents, matrix)

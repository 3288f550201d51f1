import csv
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from ciphe.service.cli import main

RATINGS = {"inclusion": "agree", "naming": "neutral"}


def row(participant, excluded="a", cluster="7", **more):
    return {
        "participant": str(participant),
        "cluster": cluster,
        "shown": [*"abcd"],
        "excluded": [*excluded],
        **more,
    }


@pytest.fixture
def run(tmp_path):
    def run(rows, *options):
        path = tmp_path / "judgments.jsonl"
        path.write_text("".join(json.dumps(each) + "\n" for each in rows))
        return CliRunner().invoke(main, ["score", str(path), *options], catch_exceptions=False)

    return run


def test_json_has_the_fixed_keys_and_nothing_else_is_on_standard_output(run):
    result = run(
        [row(who, name="Oil", ratings=RATINGS, condition="FT") for who in range(10)], "--format", "json"
    )
    printed = json.loads(result.stdout)
    expected = {"cluster": "7", "condition": "FT", "n": 10, "cp": 0.75, "a_inc": 1, "a_seg": 1, "a_name": 1}
    expected |= {"l_inc": 0.75, "l_name": 0.5, "ia": 0.85}
    (cluster,) = printed["clusters"]
    assert (printed["version"], printed["model"]) == ("2024", "sentence-transformers/sentence-t5-base")
    assert {key: cluster[key] for key in expected} == pytest.approx(expected, abs=1e-5)
    assert cluster["cp_low"] < 0.75 < cluster["cp_high"]


def test_a_second_run_imports_neither_torch_nor_pandas_nor_scipy(run, tmp_path):
    first = run([row(1, name="Oil"), row(2, name="Gas")])
    script = """
import sys
from ciphe.service.cli import main
main(["score", sys.argv[1]], standalone_mode=False)
assert not {"torch", "pandas", "scipy", "sqlalchemy", "matplotlib"} & set(sys.modules)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path / "judgments.jsonl"], text=True)
        == first.stdout
    )


def test_the_table_says_what_a_reader_must_know(run):
    rows = [
        row(1),
        row(2, ""),
        row(3),
        row(4, verdict="failed"),
        row(1, cluster="8"),
        row(3, cluster="8"),
    ]
    printed = run([each | {"simulated": True} for each in rows]).stdout
    for expected in (
        "Metrics version 2024",
        "simulated answers",
        "3 scored; 1 flagged and undecided; 1 failed",
        "1 × 3",
        "Samples have 2 to 3 judgments",
        "compare clusters at n=2",
        "No value for A_name (all clusters): no sample has two names.",
        "No interval for CP (8): an interval needs answers from 3 participants.",
        "Intervals for CP (7): these are about the documents shown",
    ):
        assert expected in printed


def test_uneven_samples_keep_the_papers_values_beside_ia_at_the_common_n_in_120_columns(run):
    said = {"name": "Oil", "ratings": RATINGS, "condition": "FT"}
    rows = [
        row(who, "abcd"[who % 4], cluster, **said)
        for cluster, n in (("Central banks", 19), ("Ferry strike", 20))
        for who in range(n)
    ]
    ferry = json.loads(run(rows, "--format", "json").stdout)["clusters"][1]
    own, common = (f" {ferry[key]:.2f} " for key in ("a_seg", "a_seg_common"))
    table = run(rows).stdout.splitlines()[:5]
    assert max(map(len, table)) <= 120
    assert (common in table[4], own in table[4], table[1].count("at n=5")) == (False, True, 1)
    assert common in run(rows, "--all").stdout.splitlines()[4]


def test_the_table_compares_models(run):
    rows = [
        row(who, out, c, clustering=m)
        for m, out in (("bert", "a"), ("lda", "abc"))
        for c in "123"
        for who in range(3)
    ]
    lines = run(rows).stdout.splitlines()
    (difference,) = [line for line in lines if line.startswith("bert − lda")]
    assert "0.50 [0." in difference
    assert any("Cluster sizes are unknown" in line for line in lines)


def test_the_table_and_the_csv_have_the_estimate(run):
    rows = [row(who, out, cluster) for cluster in "12" for who, out in enumerate(["c", "c", "acd", "ad"])]
    first = json.loads(run(rows, "--format", "json").stdout)["clusters"][0]
    assert "{estimate:.2f} [{estimate_low:.2f},{estimate_high:.2f}]".format(**first) in run(rows).stdout
    header = run(rows, "--format", "csv").stdout.splitlines()[0]
    assert header.endswith("total_clusters,estimate,estimate_low,estimate_high,estimate_reason")


def test_all_adds_the_chance_corrected_agreement(run):
    rows = [row(who, out) for who, out in enumerate(["c", "c", "acd", "ad"])]
    assert run(rows, "--all").stdout.splitlines()[3].split()[-2:] == ["0.13", "0.10"]


def test_csv_names_its_version_and_keeps_a_label_from_running_as_a_formula(run):
    result = run([row(1, cluster="=1+1", simulated=True)], "--format", "csv", "--metrics", "2025")
    (found,) = csv.DictReader(io.StringIO(result.stdout))
    assert (found["cluster"], found["cp"], found["ia"], found["version"]) == ("'=1+1", "0.75", "", "2025")
    assert "simulated answers" in result.stderr


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ([], [1, 1]),
        (["--pool"], [2]),
        (["--pool", "--with-failed"], [3]),
        (["--pool", "--without-flagged"], [1]),
    ],
)
def test_options_choose_whose_judgments_form_a_row(run, options, counts):
    rows = [row(1, condition="FT"), row(2, "", condition="UF"), row(3, condition="UF", verdict="failed")]
    printed = json.loads(run(rows, "--format", "json", *options).stdout)
    assert [cluster["n"] for cluster in printed["clusters"]] == counts


def test_another_model_needs_its_own_lambda_and_is_named_with_it(run):
    refused = run([row(1)], "--model", "some/model")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "needs its own lambda" in refused.stderr
    assert "some/model (λ = 0.1)" in run([row(1)], "--model", "some/model", "--lambda", "0.1").stdout


def test_with_nothing_to_score_it_says_so(run):
    result = run([row(1, verdict="failed")])
    assert (result.exit_code, result.stdout) == (0, "")
    assert "No judgment counts" in result.stderr

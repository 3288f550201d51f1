import json

from click.testing import CliRunner

from ciphe.service.cli import main


def run(*arguments):
    return CliRunner().invoke(main, ["plan", *map(str, arguments)], catch_exceptions=False)


def test_the_table_marks_the_choice_and_states_its_price_and_assumptions():
    printed = run("--clusters", 40, "--precision", 0.2).stdout
    (chosen,) = [line.split() for line in printed.splitlines() if " chosen  " in line]
    assert chosen == ["3", "×", "3", "chosen", "360", "36", "28", "224.11", "273.91", "±0.180"]
    for expected in (
        "clusters = 40\n  samples_per_cluster = 3",
        "agreement metrics rest on few",
        "fee of 33.3%",
        "SD 0.27",
    ):
        assert expected in printed


def test_a_study_file_supplies_the_clusters_and_conditions(tmp_path):
    rows = [
        f"{label}-{n},Text {n} about {label},{label}" for label in ("oil", "gas", "coal") for n in range(25)
    ]
    (tmp_path / "documents.csv").write_text("\n".join(["id,text,label", *rows]))
    study = tmp_path / "study.toml"
    study.write_text('name = "news"\ndocuments = "documents.csv"\nconditions = ["FT", "UF"]\n')

    printed = json.loads(run(study, "--budget", 100, "--format", "json").stdout)
    assert (printed["clusters"], printed["conditions"], printed["chosen"]["samples_per_cluster"]) == (3, 2, 2)
    assert json.loads(run(study, "--clusters", 2, "--format", "json").stdout)["clusters"] == 2


def test_a_pilot_replaces_the_assumptions_and_the_pace(tmp_path):
    pilot = tmp_path / "pilot.jsonl"
    rows = [
        {"participant": who, "cluster": cluster, "shown": [*"abcd"], "excluded": [out], "seconds": 60}
        for cluster in "123"
        for who, out in (("p1", "a"), ("p2", "a"), ("p3", "b"))
    ]
    pilot.write_text("\n".join(map(json.dumps, rows)))
    printed = run("--pilot", pilot, "--precision", 0.1).stdout
    assert "pilot of 9 judgments" in printed
    assert "minutes = 13" in printed


def test_a_budget_that_buys_nothing_is_an_error():
    result = run("--budget", 5)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "over the budget of 5.00" in result.stderr

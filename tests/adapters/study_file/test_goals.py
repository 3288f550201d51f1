"""The `[goal]` table."""

import pytest

from ciphe.adapters.study_file import dump_settings, load_settings, read_study, read_uploaded_study
from ciphe.adapters.tables import File
from ciphe.errors import InputError
from ciphe.sampling import compile_design
from ciphe.settings import GoalSettings

ROWS = "text,label\n" + "".join(f"Text {n},{n % 2}\n" for n in range(40))
SCORES = '[goal]\nquestion = "scores"\nbudget = 150\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "d.csv").write_text(ROWS)
        (tmp_path / "study.toml").write_text(f'name = "s"\ndocuments = "d.csv"\n{text}', encoding="utf-8")
        return read_study(tmp_path / "study.toml")

    return read


@pytest.mark.parametrize(
    ("typed", "budget"),
    [("150", 150), ('"£150"', 150), ('" $ 1,500.50"', 1500.5), ('"1,500"', 1500), ('"99,5 £"', 99.5)],
)
def test_a_budget_is_read_as_people_type_it_and_survives_storage(read, typed, budget):
    settings, _ = read(f'[goal]\nquestion = "scores"\nbudget = {typed}')
    assert settings.goal == GoalSettings("scores", 0.16, budget)
    assert load_settings(dump_settings(settings)) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((SCORES.replace("150", typed), "row 5: goal.budget must be a sum in pounds or dollars")
          for typed in ('"1.500"', '"€150"', '"-5"', "0", "true", "nan", '"15 0"')),
        (SCORES.replace("150", "£150"), "as a plain number"),
        ("[goal]\nbudget = 150", 'goal.question is missing, and must be "best" or'),
        ('[goal]\nquestion = "weak"', "goal.budget is missing"),
        (SCORES + "threshold = 0.5", 'row 6: goal.threshold is only for the question "weak"'),
        (SCORES + "explain = true", 'goal.explain is only for the question "weak"'),
        ('conditions = ["FT", "UF"]\n' + SCORES, "row 3: conditions must be just one"),
        (SCORES + '[design]\nbaselines = "random"', "row 7: design.baselines need a fixed design"),
        (SCORES + "[design]\nsamples_per_cluster = 4", "row 7: .* a goal chooses its own samples"),
        (SCORES + "[design]\njudgments_per_sample = 2", "judgments_per_sample is only for a fixed design"),
        (SCORES + "[prolific]\nallowance = 2", "budget covers the replacements"),
    ],
)  # fmt: skip
def test_a_goal_that_cannot_be_meant_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_best_of_one_clustering_is_refused(read):
    settings, corpus = read(SCORES.replace("scores", "best"))
    with pytest.raises(InputError, match="two or more clusterings"):
        compile_design(corpus, settings)


def test_the_model_for_predictions_may_be_a_folder_but_not_in_an_upload(read, tmp_path):
    (tmp_path / "ours").mkdir()
    settings, _ = read('[prediction]\nmodel = "ours"')
    assert settings.prediction.model == str((tmp_path / "ours").resolve())
    with pytest.raises(InputError, match="only models under sentence-transformers/"):
        read_uploaded_study(File.open(tmp_path / "study.toml"), [File.open(tmp_path / "d.csv")])

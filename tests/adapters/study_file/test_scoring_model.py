import pytest

from ciphe.adapters.study_file import read_study
from ciphe.errors import InputError
from tests.adapters.study_file.test_study_file import DOCUMENTS, START, read

STUDY = START + '[scoring]\nmodel = "{}"\nlambda = 0.2\n'


def test_an_upload_may_name_only_an_official_model():
    assert read(STUDY.format("sentence-transformers/LaBSE"))[0].scoring.model == "sentence-transformers/LaBSE"
    for model in ("someone/model", "../models/mine"):
        with pytest.raises(InputError, match="only models under sentence-transformers/"):
            read(STUDY.format(model))


@pytest.mark.parametrize("is_folder", [True, False])
def test_a_models_folder_is_relative_to_the_study_file(tmp_path, is_folder):
    (tmp_path / "documents.csv").write_bytes(DOCUMENTS.data)
    (tmp_path / "study.toml").write_text(STUDY.format("my/model"))
    if is_folder:
        (tmp_path / "my/model").mkdir(parents=True)
    expected = str(tmp_path.resolve() / "my/model") if is_folder else "my/model"
    assert read_study(tmp_path / "study.toml")[0].scoring.model == expected

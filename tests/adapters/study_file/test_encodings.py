import pytest

from ciphe.errors import InputError
from tests.adapters.study_file.test_study_file import START, read

CONSENT = "Я согласен участвовать"
STUDY = f'{START}[survey]\nconsent = "{CONSENT}"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_utf8_keeps_the_consent_text(encoding):
    assert read(STUDY.encode(encoding))[0].survey.consent == CONSENT


@pytest.mark.parametrize(("encoding", "line"), [("cp1251", 4), ("shift_jis", 4)])
def test_any_other_encoding_is_refused_and_never_garbled(encoding, line):
    with pytest.raises(InputError, match=f"study.toml, row {line}: this is not UTF-8"):
        read(STUDY.encode(encoding))

import pytest

from ciphe import instrument
from ciphe.adapters.study_file import dump_settings, load_settings
from ciphe.errors import InputError


def load(**tables):
    return load_settings({"name": "news", **tables})


def test_the_default_consent_states_the_retention_period_and_legal_basis_when_given():
    bare = load().survey
    survey = load(survey={"retention_months": 1, "legal_basis": "public\ninterest <b>."}).survey
    shown = instrument.to_html(instrument.consent(survey))
    assert "we erase your ID within 1 month of your taking part" in shown
    assert "Legal basis:</strong> public interest &lt;b&gt;.</li>" in shown
    assert instrument.consent(bare).endswith("Your answers are then erased.\n")
    assert instrument.missing_terms(bare) == ["retention_months", "legal_basis"]
    assert (
        instrument.missing_terms(survey)
        == instrument.missing_terms(load(survey={"consent": "Ours"}).survey)
        == []
    )


def test_the_terms_survive_being_stored():
    settings = load(
        prolific={"devices": "desktop", "content_warning": "explicit"}, survey={"retention_months": 6}
    )
    assert load_settings(dump_settings(settings)) == settings
    assert settings.prolific.devices == ("desktop",)


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"prolific": {"devices": ["phone"]}}, 'devices must be "desktop" or "tablet" or "mobile"'),
        ({"prolific": {"devices": []}}, "devices must list from 1"),
        ({"prolific": {"content_warning": "War"}}, 'must be "sensitive" or "explicit"'),
        ({"prolific": {"content_warning_details": "War"}}, "set content_warning too"),
        ({"survey": {"retention_months": "a year"}}, "retention_months must be a whole number"),
    ],
)
def test_unusable_terms_are_refused_with_their_cause(tables, cause):
    with pytest.raises(InputError, match=cause):
        load(**tables)

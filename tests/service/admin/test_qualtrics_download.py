"""What the Downloads page says beside the survey for Qualtrics."""

import pytest

from tests.service.builders import make_study


@pytest.mark.parametrize(("clusters", "warned"), [(3, False), (260, True)])
def test_the_page_names_the_licence_and_warns_of_a_large_survey(db, admin, clusters, warned):
    make_study(db, clusters=clusters, seats=1)
    text = admin.open("/admin/studies/news/downloads").text()

    assert "needs a full Qualtrics licence" in text
    assert ("too large for Qualtrics to import" in text) == warned

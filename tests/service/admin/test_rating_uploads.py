from tests.service.admin.visitor import STUDY
from tests.service.imports.builders import stored


def test_ratings_are_named_previewed_stored_once_and_undone(db, admin, study):
    files = "ratings.csv", b"cluster,id,fit\nlabel-0,d0-1,4\nlabel-0,d0-2,1\n"
    page = admin.open(f"{STUDY}/imports")
    assert "which model gave these ratings" in page.press("Preview", files=files).text(".problems")
    preview = page.press("Preview", files=files, rater="m")
    assert "Nothing was stored" in preview.press("Import", files=files, rater="n").text()
    page = preview.press("Import", files=files)
    assert "Stored 2 ratings as import 1" in page.text()
    assert [r.rater for r in stored(db, study).model_ratings] == ["m", "m"]
    assert "already has all of this" in page.press("Preview", files=files, rater="m").text()
    assert "Removed 2 ratings" in page.press("Undo").press("Undo the import").text()
    assert not stored(db, study).model_ratings

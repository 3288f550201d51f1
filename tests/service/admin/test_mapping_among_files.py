from tests.service.imports.builders import stored
from tests.service.imports.test_second_readings import qualtrics, toml


def test_a_mapping_chosen_under_files_is_used_and_a_pdf_is_named(db, admin, study):
    page = admin.open(f"/admin/studies/{study.name}/imports")
    export = "export.csv", qualtrics().encode()
    files = [export, ("mapping.toml", toml().encode())]
    preview = page.press("Preview", files=files)
    assert "mapping.toml was used as the mapping" in preview.text()
    preview.press("Import", files=files)
    assert len(stored(db, study)) == 2

    assert "this is a mapping" in page.press("Preview", files=files[1]).text(".problems")
    paper = "paper.pdf", b'%PDF-1.7\n"unclosed\n'
    assert "this is a PDF" in page.press("Preview", files=[export, paper]).text(".problems")
    corrected = [export, ("mapping.toml", toml(cluster="birds").encode())]
    assert "tick “Take the new answer”" in page.press("Preview", files=corrected).text(".problems")

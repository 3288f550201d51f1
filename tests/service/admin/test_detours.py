"""Stale tabs, reloads, invitations and colleagues."""

import json
import unicodedata

import pytest
from playwright.sync_api import expect

from ciphe.service.admins import accounts
from tests.service.admin.test_erasure import start
from tests.service.admin.test_in_browser import log_in, press
from tests.service.admin.visitor import NAME, STUDY, Visitor
from tests.service.browser import PHONE, assert_accessible
from tests.service.builders import answer, quotas
from tests.service.imports.builders import answers_file, pages, store, stored

FIRST_PASSWORD = "a first password"


def invited(run, *names):
    return json.loads(run("invite", "news", *names, "--format", "json").stdout)


def works(app, token):
    return Visitor(app).open("/api/v1/studies", headers={"Authorization": f"Bearer {token}"}).status == 200


def test_a_stale_tab_or_a_repeated_command_cannot_undo_a_later_import(db, run, admin, study):
    store(db, answers_file(pages(study, "ann"), name="first.jsonl"))
    stale = admin.open(f"{STUDY}/imports")
    question = stale.press("Undo")
    run("import", "news", "--undo", 1)
    store(db, answers_file(pages(study, "bob"), name="second.jsonl"))
    assert "has no import 1" in question.press("Undo the import").text()
    assert "has no import 1" in stale.press("Undo").text()
    assert run("import", "news", "--undo", 1).exit_code == 1
    assert len(stored(db, study)) == 3 and "first.jsonl" in question.text()


def test_reloading_the_page_of_a_new_token_keeps_it_working(app, account, tab):
    log_in(tab)
    tab.goto("/admin/account")
    tab.get_by_label("What it is for").fill("laptop")
    press(tab, "Make a token")
    first = tab.locator("#token").inner_text()
    tab.reload()
    assert works(app, first)

    press(tab, "Replace the token")
    second = tab.locator("#token").inner_text()
    tab.reload()
    assert works(app, second) and not works(app, first)


def test_a_stale_tab_cannot_revoke_a_newer_token_with_the_same_label(app, run, admin):
    stale = admin.open("/admin/account").press("Make a token", label="laptop")
    newer = run("admin", "token", NAME, "--label", "laptop").stdout.strip()
    assert stale.press("Revoke").status == 404 and works(app, newer)


@pytest.mark.parametrize("typed", ["åsa strauß", "ÅSA  STRAUSS", unicodedata.normalize("NFD", "Åsa Strauß")])
def test_a_name_is_found_however_it_is_typed(db, run, admin, study, typed):
    asa = answer(db, start(db, study, "Åsa Strauß"))
    start(db, study, "Asa Strauss")
    found = admin.open(f"{STUDY}/participants", query_string={"q": typed[:-2]})
    assert len(found.rows()) == 1 and asa.pseudonym in found.text()
    assert [row["name"] for row in invited(run, typed)] == ["Åsa Strauß"]
    assert asa.pseudonym in run("withdraw", "news", typed, "--yes").stderr


def test_ids_that_differ_only_in_case_are_not_guessed_between(db, run, study):
    store(db, answers_file(pages(study, "R_ab"), pages(study, "R_AB", 1)))
    assert "Type the name exactly" in run("withdraw", "news", "r_ab", "--yes").stderr
    run("withdraw", "news", "R_AB", "--yes")
    assert len(stored(db, study)) == 3


def test_someone_who_withdrew_shows_so_and_can_be_invited_to_start_again(db, run, admin, study):
    first = answer(db, start(db, study, "Åsa"))
    run("withdraw", "news", first.pseudonym, "--yes")
    [old] = invited(run)
    assert old["progress"] == "withdrawn"

    admin.open(f"{STUDY}/invitations").press("Invite again")
    [new] = invited(run)
    assert new["progress"] == "invited" and new["link"] != old["link"]
    second = answer(db, start(db, study, "Åsa"))
    assert {judgment.participant for judgment in stored(db, study)} == {second.pseudonym}
    assert second.pseudonym in run("verdict", "news", "Åsa", "accepted", "--reason", "Fine").stderr


def test_an_unused_invitation_is_revoked_and_its_link_stops_working(app, run, study):
    ann, _ = invited(run, "Ann", "Bob")
    assert Visitor(app).open(ann["link"]).status == 200
    assert run("revoke", "news", "ann", input="n").exit_code == 1 and len(invited(run)) == 2
    run("revoke", "news", "ann", "--yes")
    assert [row["name"] for row in invited(run)] == ["Bob"]
    assert Visitor(app).open(ann["link"]).status == 404
    assert "no invitation" in run("revoke", "news", "Ann", "--yes").stderr


def test_revoking_someone_at_work_is_announced_and_loses_none_of_their_pages(app, db, run, admin, study):
    [ann] = invited(run, "Ann")
    question = admin.open(f"{STUDY}/invitations").press("Revoke")
    person = answer(db, start(db, study, "Ann"), upto=2)
    question = question.press("Revoke the invitation")
    assert "Nothing was done" in question.text() and "2 of 3 pages" in question.text()
    assert "2 of 3 pages" in run("revoke", "news", "Ann", input="n").stderr

    question.press("Revoke the invitation")
    assert invited(run) == [{"name": "Ann", "progress": "revoked", "link": None}]
    assert Visitor(app).open(ann["link"]).status == 404 and quotas(db, study)[0].active == 0

    [again] = invited(run, "Ann")
    assert again["link"] != ann["link"] and quotas(db, study)[0].active == 1
    assert person.pseudonym in Visitor(app).open(again["link"]).path

    run("revoke", "news", "Ann", "--yes")
    answer(db, person)
    assert len(stored(db, study)) == 3


def test_a_colleague_is_added_and_removed_in_a_browser(app, run, account, open_browser):
    tab = open_browser(PHONE)
    log_in(tab)
    tab.goto("/admin/account")
    tab.get_by_text("Add a colleague").click()
    tab.get_by_label("Their name").fill("Grace")
    for repeated in ("something else entirely", FIRST_PASSWORD):
        tab.get_by_label("Their first password", exact=True).fill(FIRST_PASSWORD)
        tab.get_by_label("Their first password again").fill(repeated)
        assert_accessible(tab)
        press(tab, "Add the admin")
    expect(tab.get_by_role("status").first).to_contain_text("Added grace")
    grace = Visitor(app).log_in("grace", FIRST_PASSWORD).visitor
    token = run("admin", "token", "grace").stdout.strip()
    assert grace.open("/admin/account").path == "/admin/account" and works(app, token)

    press(tab, "Remove…")
    press(tab, "Remove the admin")
    expect(tab.get_by_role("status").first).to_contain_text("Removed grace")
    assert grace.open("/admin/account").path == "/admin/login" and not works(app, token)


def test_the_dashboard_takes_over_no_account_and_never_removes_the_last(db, admin):
    page = admin.open("/admin/account")
    taken = page.press("Add the admin", colleague="ADA", their_new_password="x" * 12, their_repeated="x" * 12)
    assert "already an admin" in taken.text()
    form = {"csrf_token": page.html.select_one("[name=csrf_token]")["value"], "remove": NAME}
    assert "your own account" in admin.open("/admin/account/colleagues/remove", "POST", data=form).text()
    with db.read() as session:
        assert accounts.find(session, NAME)

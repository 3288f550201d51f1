"""Against a real Label Studio. Set CIPHE_TEST_LABEL_STUDIO to its `label-studio` program to run these."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest
import requests

from ciphe.adapters.label_studio import export
from tests.adapters.mapping.study import HOSTILE, answer, expected, read, study, substance

PROGRAM = os.environ.get("CIPHE_TEST_LABEL_STUDIO")
EMAIL, PASSWORD, TOKEN = "owner@example.org", secrets.token_hex(10), secrets.token_hex(20)
AUTHORISED = {"Authorization": f"Token {TOKEN}"}

pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs CIPHE_TEST_LABEL_STUDIO")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("label-studio")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    offline = {
        "LABEL_STUDIO_BASE_DATA_DIR": str(folder), "XDG_CONFIG_HOME": str(folder),
        "COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "FEATURE_FLAGS_OFFLINE": "true",
        "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": "",
    }  # fmt: skip
    command = [PROGRAM, "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port)]
    command += [
        "--username",
        EMAIL,
        "--password",
        PASSWORD,
        "--user-token",
        TOKEN,
        "--enable-legacy-api-token",
    ]
    url = f"http://127.0.0.1:{port}"
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, env=os.environ | offline, stdout=log, stderr=log) as process,
    ):
        try:
            deadline = time.monotonic() + 600
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(requests.ConnectionError):
                    if requests.get(f"{url}/health", timeout=120).ok:
                        break
                time.sleep(1)
            else:
                pytest.fail((folder / "log").read_text()[-2000:])
            yield url
        finally:
            process.terminate()


@pytest.fixture
def page(server):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1300, "height": 1600})
        page.set_default_timeout(120_000)
        # Asked for tips, the server would fetch them from the internet.
        page.route(lambda url: not url.startswith(server) or "heidi-tips" in url, lambda route: route.abort())
        page.goto(f"{server}/user/login/")
        page.fill("input[name=email]", EMAIL)
        page.fill("input[name=password]", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "login" not in url)
        yield page
        browser.close()


def set_up(server, folder):
    """Run the script in SETUP.md, and return each seat's link."""
    for name, content in export(*study()).items():
        (folder / name).write_text(content)
    script = re.search(r"```sh\n(.*?)```", (folder / "SETUP.md").read_text(), re.DOTALL)[1]
    script = script.replace("http://localhost:8080", server).replace("YOUR_TOKEN", TOKEN)
    done = subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True, text=True, check=True)
    return {int(seat): link for seat, link in re.findall(r"-(\d+)\.json (\S+)", done.stdout)}


def fill_in(page, seat):
    """Answer the page by what it shows, and return its titles."""
    titles = page.locator("summary b").all_text_contents()
    groups = page.locator(".lsf-choices")
    has_categories = groups.count() == 7  # Beside the documents and five statements.
    categories = groups.nth(1).locator("input")
    given = answer(seat, titles, categories.count() if has_categories else 0, 5)

    page.locator("summary").first.click()
    assert HOSTILE in page.locator("details").first.inner_text().split("[[PageBreak]]")[1]
    assert page.locator("input[type=checkbox][name^=doc]:checked").count() == 0
    assert "secret-label" not in page.content()
    assert page.get_by_text("They cost $5 & <more>").count() == 1

    for title in given.excluded:
        groups.first.locator("input").nth(titles.index(title)).check()
    if has_categories:
        categories.nth(given.category).check()
    page.fill("input[name=name]", given.name)
    if page.locator("textarea[name=comment]").count():
        page.fill("textarea[name=comment]", given.comment)
    for number, step in enumerate(given.ratings):
        groups.nth(1 + has_categories + number).locator("input").nth(step).check()
    with page.expect_response(lambda response: "/annotations" in response.url and response.status == 201):
        page.get_by_role("button", name="submit").first.click()
    return titles


def test_answers_given_in_label_studio_come_back_as_the_right_judgments(server, page, tmp_path):
    links = set_up(server, tmp_path)
    assert len(links) == len(study().design.seats)
    seats = {seat.condition: id + 1 for id, seat in study().design.seats.items()}.values()

    for seat in seats:
        page.goto(links[seat])
        page.get_by_text("Please do not type personal details").wait_for()
        page.keyboard.press("Escape")
        first = None
        for _ in study().design.seats[seat - 1].samples:
            page.wait_for_function(
                "old => (document.querySelector('summary b')?.textContent ?? old) !== old", arg=first
            )
            first = fill_in(page, seat)[0]
        assert page.evaluate("window.ran") is None

    projects = [links[seat].split("/")[-2] for seat in seats]
    for form in ("JSON", "JSON_MIN", "CSV", "TSV"):
        urls = [f"{server}/api/projects/{project}/export?exportType={form}" for project in projects]
        contents = read(*(requests.get(url, headers=AUTHORISED, timeout=120).content for url in urls))
        assert substance(contents.judgments) == expected(study(), seats), form
        assert len({judgment.participant for judgment in contents.judgments}) == len(seats)

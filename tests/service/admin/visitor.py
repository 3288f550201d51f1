"""Uses the dashboard as a browser without scripts would: by the forms that its pages really hold."""

import io
from urllib.parse import urljoin

from bs4 import BeautifulSoup

NAME, PASSWORD = "ada", "correct horse battery"
STUDY = "/admin/studies/news"


class Visitor:
    def __init__(self, app, address="127.0.0.1"):
        self.client = app.test_client()
        self.client.environ_base["REMOTE_ADDR"] = address

    def open(self, url, method="GET", **options):
        with self.client.open(url, method=method, follow_redirects=True, **options) as response:
            return Page(self, response)

    def log_in(self, name=NAME, password=PASSWORD, at="/admin/login"):
        return self.open(at).press("Log in", name=name, password=password)


class Page:
    def __init__(self, visitor, response):
        self.visitor = visitor
        self.status, self.headers, self.data = response.status_code, response.headers, response.data
        self.path = response.request.path
        self.html = BeautifulSoup(self.data if response.mimetype == "text/html" else "", "html.parser")

    def text(self, selector="main"):
        return " ".join(" ".join(part.get_text() for part in self.html.select(selector)).split())

    def rows(self, selector="main"):
        rows = self.html.select(f"{selector} tbody tr")
        return [[" ".join(cell.get_text().split()) for cell in row.select("th, td")] for row in rows]

    def follow(self, label):
        return self.visitor.open(urljoin(self.path, self._labelled("a", label)["href"]))

    def press(self, label, /, **entered):
        """Send the form of that button. A file is a pair of its name and its bytes."""
        button = self._labelled("button", label)
        form = button.find_parent("form")
        assert set(entered) <= {field.get("name") for field in form.select("input, select, textarea")}
        values = {}
        for field in [
            *form.select("input:not([type=file], [type=checkbox], [type=radio]), [checked]"),
            button,
        ]:
            if field.get("name"):
                values.setdefault(field["name"], []).append(field.get("value", ""))
        for name, value in entered.items():
            every = value if isinstance(value, list) else [value]
            values[name] = [(io.BytesIO(v[1]), v[0]) if isinstance(v, tuple) else v for v in every]
        action = button.get("formaction") or form.get("action", self.path).partition("#")[0]
        if form.get("method") == "post":
            return self.visitor.open(action, "POST", data=values)
        return self.visitor.open(action, query_string=values)

    def _labelled(self, tag, label):
        found = [e for e in self.html.select(tag) if e.get("aria-label", e.get_text()).startswith(label)]
        assert found, f"no {tag} “{label}” in: {self.text()}"
        return found[0]

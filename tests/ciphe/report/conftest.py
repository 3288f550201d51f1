from tests.service.browser import chromium  # noqa: F401  (A fixture.)

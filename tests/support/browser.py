"""Headless Chromium for the tests: the one on PATH, or the program that PARTIAL_LEARNING_CHROMIUM names."""

import os
import shutil
from contextlib import contextmanager

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


def unavailable(reason):
    """Skip the test, except on a build server, where a missing browser must not pass unnoticed."""
    (pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip)(reason)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright  # `make test` does not install it

    setting = os.environ.get("PARTIAL_LEARNING_CHROMIUM")
    program = next(filter(None, map(shutil.which, [setting] if setting else NAMES)), None)
    if program is None:
        unavailable("Chromium was not found: put it on PATH, or set PARTIAL_LEARNING_CHROMIUM to its program")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        try:
            yield browser
        finally:
            browser.close()


def watch(page, home):
    """A list that collects the page's errors, and the requests that would leave `home`, which are blocked."""
    problems = []

    def block(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith((home, "data:", "blob:")), block)
    page.on("pageerror", lambda error: problems.append(f"error: {error}"))
    page.on(
        "console", lambda message: message.type == "error" and problems.append(f"console: {message.text}")
    )
    return problems

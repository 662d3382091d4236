"""Headless Chromium, on the page of a real server."""

import os

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.interfaces.page import find_browser

PATIENCE_MS = 30_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, no other event loop can run in this thread."""
    program = find_browser()
    if not program:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("Chromium is not installed, so the page is not tested (apt-get install chromium-headless-shell)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def visit(browser, namespace):
    """Opens a server's page. The test fails on any uncaught error, breach of the policy or request to another host."""
    faults = []

    def open_page(url, **context):
        page = browser.new_page(**context)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.goto(f"{url}/?namespace={namespace}")
        expect(page.locator("#problem")).to_contain_text("6 variables")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(visit, server):
    return visit(server.wait())

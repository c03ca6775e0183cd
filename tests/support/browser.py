"""Debian's Chromium, showing a page from a file."""

import shutil
from contextlib import contextmanager


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "Run `. .ci/tools`, which installs Chromium."
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as browser,
    ):
        yield browser


@contextmanager
def opened(browser, file, **options):
    """Fails if the page asks for anything but a file, or if the browser complains of it."""
    options = {"locale": "en-GB", "permissions": ["clipboard-read", "clipboard-write"], **options}
    with browser.new_context(**options) as context:
        page, asked, complaints = context.new_page(), [], []
        page.on("request", lambda made: asked.append(made.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(file.as_uri())
        yield page
        assert ({url.partition("#")[0] for url in asked}, complaints) == ({file.as_uri()}, [])

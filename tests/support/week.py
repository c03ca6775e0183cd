"""A week of writes by two clients and the owner, for the review page and its screenshot.

`python -m tests.support.week FILE.png` makes the README's picture.
"""

import shutil
import sys
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from freezegun import freeze_time

from mcp_server import open_vault
from tests.support.requests import change, create, offline, replace, request

AUTH = "# 인증\n\n인증 서비스는 Auth0을 쓰기로 했다.\n비용은 분기마다 검토한다.\n"
RUNBOOK = "# Runbook\n" + "".join(f"{n}. Check service {n}\n" for n in range(1, 41))


def live_a_week(vault):
    def write(hours_ago, client, reason, *changes):
        with freeze_time(datetime.now(UTC) - timedelta(hours=hours_ago)):
            return vault.write(request(vault.head(), *changes, reason=reason), client=client)

    def log(line):
        return change("append", "daily/log.md", content=f"- {line}\n", create=True)

    write(140, "codex", "Record the auth decision", create("decisions/인증.md", AUTH))
    write(139, "codex", "Start the runbook", create("ops/runbook.md", RUNBOOK))
    write(95, "claude-code", "Note the hosting idea", create("inbox/hosting.md", "# Hosting\n"))
    for hours, client in ((94, "codex"), (72, "claude-code"), (71, "claude-code"), (49, "codex")):
        write(hours, client, "Log the day", log(f"Worked on the importer, part {hours % 9}"))
    write(47, "claude-code", "File it", change("move", "inbox/hosting.md", to="ops/hosting.md"))
    write(
        25, "codex", "Tidy the runbook", replace("ops/runbook.md", "# Runbook\n(rest unchanged)\n")
    )
    with offline(vault):
        stranded = write(3, "codex", "Log the outage", log("The database was down for 5 minutes"))
    moved = AUTH.replace("Auth0을", "Keycloak을").replace("분기마다", "달마다")
    write(1, "claude-code", "인증 서비스를 Keycloak으로 변경", replace("decisions/인증.md", moved))
    return stranded.request_id


@contextmanager
def browser_page(file, **options):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "Run `. .ci/tools`, which installs Chromium."
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium) as browser,
    ):
        page = browser.new_page(**options)
        page.requests_made, page.complaints = [], []
        page.on("request", lambda made: page.requests_made.append(made.url))
        page.on("console", lambda message: page.complaints.append(message.text))
        page.on("pageerror", lambda error: page.complaints.append(error))
        page.goto(file.as_uri())
        yield page


if __name__ == "__main__":
    from mcp_server.review.page import render

    with (
        tempfile.TemporaryDirectory() as home,
        open_vault(home=home, allow_restructure=True) as own,
    ):
        live_a_week(own)
        html = render(own.review().model_copy(update={"vault": "github:OWNER/REPO"}))
        (file := Path(home) / "review.html").write_text(html, encoding="utf-8")
        with browser_page(file, viewport={"width": 1060, "height": 900}) as shown:
            shown.screenshot(path=sys.argv[1])

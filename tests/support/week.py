"""A week of conversations of two clients, for the review page and its screenshots.

`python -m tests.support.week docs` makes the READMEs' pictures.
"""

import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from freezegun import freeze_time

from mcp_server import open_vault
from mcp_server.home.settings import load_settings
from mcp_server.review.commands import Commands
from mcp_server.review.page import render
from tests.support.browser import chromium, opened
from tests.support.requests import change, create, offline, replace, request

AUTH = "# 인증\n\n인증 서비스는 Auth0을 쓰기로 했다.\n비용은 분기마다 검토한다.\n"
RUNBOOK = "# Runbook\n" + "".join(f"{n}. Check service {n}\n" for n in range(1, 41))


def live_a_week(vault):
    """Returns the ID of the request that an outage left unsaved."""
    now = datetime.now(UTC)

    def write(hours_ago, client, reason, *changes):
        with freeze_time(now - timedelta(hours=hours_ago)):
            return vault.write(request(vault.head(), *changes, reason=reason), client=client)

    def log(line):
        return change("append", "daily/log.md", content=f"- {line}\n", create=True)

    # Pydantic cannot make a schema for a module that was imported while time was frozen.
    vault.write(request(vault.head(), replace("none.md", "")))
    codex, claude = "codex 0.9.0", "claude-code 2.1.3"
    write(140, codex, "Record the auth decision", create("decisions/인증.md", AUTH))
    write(139.9, codex, "Start the runbook", create("ops/runbook.md", RUNBOOK))
    write(95, claude, "Note the hosting idea", create("inbox/hosting.md", "# Hosting\n"))
    for hours, client in ((94, codex), (72, claude), (71, claude), (49, codex)):
        write(hours, client, "Log the day", log(f"Worked on the importer, part {hours % 9}"))
    write(47, claude, "File it", change("move", "inbox/hosting.md", to="ops/hosting.md"))
    write(25, codex, "Tidy the runbook", replace("ops/runbook.md", "# Runbook\n(rest unchanged)\n"))
    with offline(vault):
        stranded = write(3, codex, "Log the outage", log("The database was down for 5 minutes"))
    claude, moved = "claude-code 2.1.4", AUTH.replace("Auth0을", "Keycloak을")
    write(1.2, claude, "인증 서비스를 Keycloak으로 변경", replace("decisions/인증.md", moved))
    monthly = moved.replace("분기마다", "달마다")
    write(1, claude, "Review the cost monthly", replace("decisions/인증.md", monthly))
    return stranded.request_id


def _take_pictures(folder):
    with (
        tempfile.TemporaryDirectory() as home,
        open_vault(home=home, allow_restructure=True, machine="laptop") as vault,
        chromium() as browser,
    ):
        live_a_week(vault)
        review = vault.review().model_copy(update={"vault": "github:OWNER/REPO"})
        usual = load_settings({"home": home}).model_copy(
            update={"home": Path.home() / ".vault-journal"}
        )
        (file := Path(home) / "review.html").write_text(render(review, Commands(usual)), "utf-8")
        for name, locale in (("review.png", "en-GB"), ("review.ko.png", "ko-KR")):
            size = {"width": 1060, "height": 1000}
            with opened(browser, file, viewport=size, locale=locale) as page:
                page.screenshot(path=folder / name)


if __name__ == "__main__":
    _take_pictures(Path(sys.argv[1]))

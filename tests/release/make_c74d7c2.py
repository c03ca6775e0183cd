"""Lets the first release write `fixtures/`. Tests never run this: they open what it wrote.

    git worktree add ../release c74d7c2
    python tests/release/make_c74d7c2.py ../release

The product and `tests.support` are imported from that checkout. The remote is the GitHub stand-in
on loopback, so no fixture holds a local path. Each run makes other commit IDs.
"""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

if len(sys.argv) != 2:
    sys.exit(__doc__)
RELEASE = Path(sys.argv[1]).resolve()
sys.path.insert(0, str(RELEASE))

import interface  # noqa: E402
from packing import pack, store  # noqa: E402

from journal.events import EVENT_TYPES  # noqa: E402
from mcp_server import open_vault  # noqa: E402
from tests.support.commands import run, run_json  # noqa: E402
from tests.support.github import GitHubStandIn  # noqa: E402
from tests.support.person import Person, git, git_bytes  # noqa: E402
from tests.support.requests import change, create, request  # noqa: E402

FIXTURES = Path(__file__).resolve().parent / "fixtures"
CONFIG = """
timeout = 30
allow_restructure = true
protect = ["rules/*"]

[context]
notes = ["README.md"]
budget = 5000

[projects.app]
notes = ["회의.md"]
"""
# Request ID: the status and code that it must have in the end, with the remote reachable.
STATUSES = {
    "replayed": ("committed", None),
    "saved": ("committed", None),
    "every-op": ("committed", None),
    "adopted": ("committed", None),
    "reverted": ("committed", "reverted"),
    "altered": ("undetermined", "altered"),
    "lost": ("undetermined", "missing_from_history"),
    "unverified": ("undetermined", "unverified"),
    "in-doubt": ("undetermined", "in_doubt"),
    "reused": ("rejected", "id_reused"),
    "conflicted": ("conflict", "stale_base"),
    "inapplicable": ("rejected", "note_exists"),
    "never-sent": ("not_found", None),
    "overtaken": ("conflict", "stale_base"),
    "base-dropped": ("conflict", "base_not_in_history"),
    "refused": ("rejected", "rule_violation"),
    "rate-limited": ("undetermined", "pending"),
    "unsent": ("undetermined", "pending"),
}


def fill_branch(hub, scratch, home, branch):
    """Leaves a request in every case of the status table. Returns the requests by ID."""
    chosen = {"branch": branch} if branch else {}
    person = Person(hub.repository, scratch / f"person-{branch}")
    person.branch = branch or "main"
    sent = {}
    with GitHubStandIn(scratch / f"stopped-{branch}") as stopped:
        pass

    def send(request_id, *changes, base=None, **settings):
        changes = changes or [create(f"{request_id}.md", f"{request_id} on {person.branch}\n")]
        with open_vault(**{"home": home, **chosen, **settings}) as vault:
            head = vault.head()
            sent[request_id] = request(
                base or head, *changes, request_id=request_id, reason=f"Save {request_id}"
            )
            return vault.write(sent[request_id], client="fixture").commit

    def rewind_and_move_on(commit):
        person.force_push(commit)
        person.commit({"by-hand.md": f"After {commit}\n"})

    start = person.head()
    send("replayed")
    rewind_and_move_on(start)
    assert run("replay", "--apply", "--home", home, *flags(branch)).exit_code == 0

    saved = send("saved", create("회의.md", "\ufeff# 회의\r\n\r\nSQLite를 쓴다. [[replayed]]\r\n"))
    send(
        "every-op",
        create("ops/a.md", "one\n"),
        change("replace", "ops/a.md", content="# A\n\nold\n\n## B\n\nbody\n"),
        change("edit", "ops/a.md", old="old", content="new"),
        change("append", "ops/a.md", content="end\n"),
        change("append", "ops/a.md", content="more\n", heading="B"),
        change("section", "ops/a.md", heading="B", content="section\n"),
        change("properties", "ops/a.md", properties={"tags": ["x"], "n": 1.5, "gone": None}),
        change("restore", "README.md", commit=saved),
        change("move", "ops/a.md", to="ops/b.md"),
        change("delete", "by-hand.md"),
    )
    person.revert(send("reverted"))
    send("conflicted", base=saved)
    send("inapplicable", create("README.md", "again\n"))

    elsewhere = {"home": scratch / "elsewhere", "remote": hub.url, "github_api": hub.api}
    send("adopted", **elsewhere)
    with open_vault(home=home, **chosen) as vault:
        vault.head()  # With the commit fetched, the journal takes the contents from it.
        vault.write(sent["adopted"], client="fixture")
    send("reused", create("theirs.md", "theirs\n"), **elsewhere)
    send("reused")

    send("altered")
    person.pull()
    (person.workdir / "altered.md").write_bytes(b"Amended\n")
    person.git("commit", "--all", "--amend", "--no-edit")
    person.git("push", "--force", "origin", f"HEAD:{person.branch}")
    run("status", "altered", "--home", home, *flags(branch))

    before = person.head()
    send("overtaken", github_api=stopped.api)
    send("lost")
    send("base-dropped", github_api=stopped.api)
    rewind_and_move_on(before)
    run("status", "lost", "--home", home, *flags(branch))

    # The rest stand on the branch's last head.
    hub.inject(*["bad_gateway"] * 4)
    send("in-doubt")
    hub.inject("ruleset")
    send("refused")
    hub.retry_after = 600
    hub.inject("secondary_rate_limit")
    send("rate-limited")
    send("unsent", github_api=stopped.api)

    # The stand-in lags only on its default branch.
    head, ref = person.head(), f"refs/heads/{person.branch}"
    git("symbolic-ref", "HEAD", ref, cwd=hub.repository)
    hub.lag(10**6, head)
    send("unverified", timeout=3)
    hub.lag(0, None)
    git("update-ref", ref, head, cwd=hub.repository)
    git("symbolic-ref", "HEAD", "refs/heads/main", cwd=hub.repository)
    return sent


def flags(branch):
    return ["--branch", branch] if branch else []


def answers(home, scratch, branch):
    """Asked of a copy, since a status query records what it finds."""
    copy = shutil.copytree(home, Path(tempfile.mkdtemp(dir=scratch)) / "home")
    with open_vault(home=copy, branch=branch) as vault:
        return {
            request_id: vault.status(request_id).model_dump(
                mode="json", exclude={"vault", "message", "url", "request_id"}
            )
            for request_id in STATUSES
        }


def make_statuses(hub, scratch):
    home = scratch / "home"
    assert run("init", hub.url, "--github-api", hub.api, "--home", home).exit_code == 0
    with (home / "config.toml").open("a", encoding="utf-8") as config:
        config.write(CONFIG)
    git("branch", "notes", "main", cwd=hub.repository)
    recorded = {}
    for branch in (None, "notes"):
        requests = fill_branch(hub, scratch, home, branch)
        online = answers(home, scratch, branch)
        assert {i: (a["status"], a["code"]) for i, a in online.items()} == STATUSES, online
        hub.down = True
        offline = answers(home, scratch, branch)
        hub.down = False
        events = run_json("log", "-n", 1000, "--home", home, *flags(branch))[1]["events"]
        missing = {kind for kind, _ in EVENT_TYPES} - {event["type"] for event in events}
        assert not missing, missing
        recorded[branch or "default"] = {
            "requests": requests,
            "online": online,
            "offline": offline,
            "events": events,
        }
        backup = FIXTURES / f"backup-{branch or 'default'}.zip"
        assert run("backup", backup, "--home", home, *flags(branch)).exit_code == 0
    store(FIXTURES / "answers.json", recorded, 3)

    assert run("search", "SQLite", "--home", home).exit_code == 0  # Builds the search index.
    assert run("export", scratch / "export", "--home", home).exit_code == 0
    shutil.make_archive(FIXTURES / "export", "zip", scratch / "export")
    pack(FIXTURES / "statuses", hub, home)

    receipts = git("ls-tree", "-r", "--name-only", "main", ".journal/receipts", cwd=hub.repository)
    for path in receipts.split():
        receipt = git_bytes("cat-file", "blob", f"main:{path}", cwd=hub.repository)
        if (request_id := json.loads(receipt)["request_id"]) in ("saved", "replayed"):
            assert (b"replay_of" in receipt) == (request_id == "replayed")
            (FIXTURES / f"receipt-{request_id}.json").write_bytes(receipt)


def make_two_spellings(hub, scratch):
    """One ID holds two requests: one under `--branch main`, one under the default branch."""
    home = scratch / "two spellings"
    settings = {"home": home, "remote": hub.url, "github_api": hub.api}
    with open_vault(**settings, branch="main") as vault:
        first, second = (
            request(vault.head(), create(f"{name}.md", f"{name}\n"), request_id="save-1")
            for name in ("first", "second")
        )
        hub.inject("unauthorized")
        assert vault.write(first).code == "unauthorized"
    store(FIXTURES / "two-spellings.json", {"first": first, "second": second}, 1)

    whole = shutil.copytree(home, scratch / "two spellings, uninterrupted")
    hub.down = True
    with open_vault(**settings) as vault:
        assert vault.write(second).code == "pending"
    hub.down = False
    pack(FIXTURES / "two-spellings-unsent", hub, home)

    with open_vault(**settings | {"home": whole}) as vault:
        assert vault.write(second).status == "committed"
    assert git("ls-tree", "--name-only", "main", "first.md", cwd=hub.repository)
    pack(FIXTURES / "two-spellings-committed", hub, whole)
    for folder in (home, whole):
        with closing(sqlite3.connect(next(folder.glob("journals/*.db")))) as journal:
            rows = journal.execute("SELECT branch FROM events WHERE type = 'requested'")
            assert sorted(rows) == [("",), ("main",)]


def main():
    assert git("rev-parse", "HEAD", cwd=RELEASE).startswith("c74d7c2"), "Not the release"
    for file in FIXTURES.glob("*.*"):
        file.unlink()
    for name in [name for name in os.environ if name.startswith("JOURNAL_")]:
        del os.environ[name]
    os.environ["PYTHONPATH"] = str(RELEASE)
    os.chdir(RELEASE)
    with tempfile.TemporaryDirectory() as folder, mock.patch("projector.clock.Clock.sleep"):
        for make in (make_statuses, make_two_spellings):
            scratch = Path(folder, make.__name__)
            with (
                GitHubStandIn(scratch / "hub") as hub,
                mock.patch.dict(os.environ, JOURNAL_TOKEN=hub.write_token),
            ):
                make(hub, scratch)
        parts = {name: part(Path(folder, name)) for name, part in interface.PARTS.items()}
        store(FIXTURES / "interface.json", parts, 2)


if __name__ == "__main__":
    main()

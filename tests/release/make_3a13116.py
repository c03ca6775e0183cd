"""Lets the second release write `fixtures/3a13116/`. Tests open what it wrote, and never run it.

    git worktree add ../release 3a13116
    python tests/release/make_3a13116.py ../release

The product and `tests.support` are imported from that checkout. The remote is the GitHub stand-in
on loopback, and the paths in the registrations are replaced by `@PYTHON@` and `@HOME@`, so no
fixture holds a local path. Each run makes other commit IDs.
"""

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

from mcp_server import open_vault  # noqa: E402
from projector.mirror.receipts import receipt_path  # noqa: E402
from tests.support.commands import run, run_json  # noqa: E402
from tests.support.github import GitHubStandIn  # noqa: E402
from tests.support.person import Person, git, git_bytes  # noqa: E402
from tests.support.requests import change, create, request  # noqa: E402

FIXTURES = Path(__file__).resolve().parent / "fixtures" / "3a13116"
CONFIG = """
allow_restructure = true
strict = false
reply_limit = 20000
hide = ["private"]
"""
LONG = "".join(f"{number}. 긴 노트의 한 줄\n" for number in range(200))
PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))


def append(path, text, **fields):
    return change("append", path, content=f"{text}\n", **fields)


def fill(hub, scratch, home):
    """Leaves one of each thing that this release added. Returns the requests by ID."""
    person, sent = Person(hub.repository, scratch / "person"), {}
    with GitHubStandIn(scratch / "stopped") as stopped:
        pass

    def send(request_id, *changes, base=None, fields=None, **settings):
        with open_vault(home=home, **settings) as vault:
            made = request(
                base or vault.head(), *changes, request_id=request_id, reason=f"Save {request_id}"
            )
            sent[request_id] = made | (fields or {})
            return vault.write(sent[request_id], client="fixture")

    def do(*arguments):
        code, result = run_json(*arguments, "--home", home)
        assert code == 0, result
        return result

    first = send("long", create("long.md", LONG), create("plan.md", "# Plan\n\none\n\ntwo\n"))
    for number in range(4):
        send(f"delta-{number}", append("long.md", f"Added {number}"))
    send(
        "later-fields",
        append("log.md", "first", heading="Log", create=True),
        change("properties", "plan.md", add={"tags": ["a", "b"]}),
        change("properties", "plan.md", remove={"tags": "a"}),
    )
    send("folder", create("old/a.md", "See [[b]].\n"), create("old/b.md", "B\n"))
    send("folder-moved", change("move", "old", to="new"))

    send("conflicted", append("log.md", "carried"), base=first.commit)
    assert send("carrier", fields={"changes_from": "conflicted"}).status == "committed"
    send("undone", append("log.md", "undone"))
    do("undo", "undone", "--apply")
    do("undo", person.commit({"plan.md": person.read("plan.md") + b"by hand\n"}), "--apply")

    (folder := scratch / "obsidian" / "pictures").mkdir(parents=True)
    (folder / "그림.png").write_bytes(PICTURE)
    (folder / "about.md").write_bytes("![[그림.png]]\r\n".encode())
    do("import", folder.parent, "--attachments", "--apply")

    before = person.head()
    send("purged", create("leak.md", "A leak\n"))
    person.force_push(before)
    do("purge", "--apply")
    send("left-out", create("left-out.md", "Left out\n"))
    person.force_push(before)
    do("replay", "--skip", "left-out", "--remember", "--apply")

    export = scratch / "export"
    do("export", export)
    send("beside-export", change("edit", "plan.md", old="two", content="two, by a client"))
    plan = export / "plan.md"
    plan.write_bytes(plan.read_bytes().replace(b"one", b"one, in the copy"))
    do("checkin", export, "--apply")
    send("after-checkin", append("long.md", "After the check-in"))
    (export / "long.md").write_bytes(b"Typed, and not checked in\n" + LONG.encode())
    do("export", export, "--refresh")
    (export / "typed.md").write_bytes(b"Typed\n")
    do("checkin", export, "--apply")
    (export / "new" / "b.md").write_bytes(b"B\nNot checked in\n")

    for request_id in ("retried", "dismissed", "unsaved"):
        send(request_id, append("log.md", request_id), github_api=stopped.api)
    hub.inject(*["bad_gateway"] * 4)
    assert send("met-an-outage", append("log.md", "met an outage")).code == "in_doubt"
    person.commit({"by-hand.md": "By hand\n"})
    do("retry", "retried", "--apply")
    do("dismiss", "dismissed")
    # This release concludes the request that met the outage, and then fails to list it.
    assert do("status")["unsaved"] == 1
    assert run_json("status", "met-an-outage", "--home", home)[1]["status"] == "conflict"
    return sent


def answers(home, scratch):
    """Asked of a copy, since a status query records what it finds."""
    with open_vault(home=shutil.copytree(home, scratch / "copy")) as vault:
        request_ids = dict.fromkeys(entry.request_id for entry in vault.log(limit=1000))
        return {
            request_id: vault.status(request_id).model_dump(
                mode="json", include={"status", "code", "commit", "carried_by"}
            )
            for request_id in request_ids
        }


def make_home(hub, scratch):
    home = scratch / "home"
    assert run("init", hub.url, "--github-api", hub.api, "--home", home).exit_code == 0
    with (home / "config.toml").open("a", encoding="utf-8") as config:
        config.write(CONFIG)
    requests = fill(hub, scratch, home)
    with closing(sqlite3.connect(next(home.glob("journals/*.db")))) as journal:
        assert journal.execute("SELECT count(*) FROM deltas").fetchone()[0] >= 4
        kinds = set(journal.execute("SELECT type, version FROM events"))
    assert kinds >= {("requested", 2), ("attempted", 2), ("carries", 1), ("purged", 1)}, kinds
    online = answers(home, scratch)
    events = run_json("log", "-n", 1000, "--home", home)[1]["events"]
    recorded = {"requests": requests, "online": online, "events": events}
    store(FIXTURES / "answers.json", recorded, 2)

    assert run("backup", FIXTURES / "backup.zip", "--home", home).exit_code == 0
    assert run("search", "Plan", "--home", home).exit_code == 0  # Builds the search index.
    shutil.make_archive(FIXTURES / "export", "zip", scratch / "export")
    pack(FIXTURES / "home", hub, home)
    for request_id in (i for i, answer in online.items() if answer["status"] == "committed"):
        receipt = git_bytes("show", f"main:{receipt_path(request_id)}", cwd=hub.repository)
        for field in ("attachments", "changes_from"):
            if f'"{field}"'.encode() in receipt:
                (FIXTURES / f"receipt-{field}.json").write_bytes(receipt)


def make_registrations(scratch):
    """Both clients, with limits and the hook, as `journal install` registered them."""
    home, registered = scratch / "registered", {}
    flags = "--home", home, "--hide", "private", "--protect", "rules/*", "--context"
    assert run("install", "claude", *flags).exit_code == 0
    assert run("install", "codex", "--read-only", *flags).exit_code == 0
    for file in sorted([*scratch.glob("claude/*"), *scratch.glob("codex/*")]):
        text = file.read_text("utf-8").replace(sys.executable, "@PYTHON@")
        registered[file.relative_to(scratch).as_posix()] = text.replace(str(home), "@HOME@")
    store(FIXTURES / "registrations.json", registered, 1)


def main():
    assert git("rev-parse", "HEAD", cwd=RELEASE).startswith("3a13116"), "Not the release"
    shutil.rmtree(FIXTURES, ignore_errors=True)
    FIXTURES.mkdir()
    for name in [name for name in os.environ if name.startswith("JOURNAL_")]:
        del os.environ[name]
    os.environ["PYTHONPATH"] = str(RELEASE)
    os.chdir(RELEASE)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("projector.plumbing.clock.Clock.sleep"),
    ):
        scratch = Path(folder).resolve()
        homes = {"HOME": "user", "USERPROFILE": "user"}
        homes |= {"CLAUDE_CONFIG_DIR": "claude", "CODEX_HOME": "codex"}
        os.environ.update({key: str(scratch / name) for key, name in homes.items()})
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        with (
            GitHubStandIn(scratch / "hub") as hub,
            mock.patch.dict(os.environ, JOURNAL_TOKEN=hub.write_token),
        ):
            make_home(hub, scratch)
        make_registrations(scratch)
        parts = {name: part(scratch / name / "part") for name, part in interface.PARTS.items()}
        store(FIXTURES / "interface.json", parts, 2)


if __name__ == "__main__":
    main()

"""A connection cannot erase text that it was not shown."""

import re

import pytest

from mcp_server.settings import load_settings
from mcp_server.tools.calls import Calls
from tests.support.client import Server
from tests.support.requests import change, create, replace, request

NOTE = "# DB\n\n## A\nWe use MySQL.\n\n## B\nBackups are daily.\n"
FIXED = NOTE.replace("MySQL", "SQLite")
WHOLE, APPEND = replace("db.md", NOTE + "More.\n"), change("append", "db.md", content="More.\n")


def section(heading):
    return change("section", "db.md", heading=heading, content="New.")


class Client:
    def __init__(self, person, **settings):
        self.calls, self.person = Calls(load_settings(settings)), person

    def call(self, tool, **arguments):
        return self.calls.call(f"vault_{tool}", arguments, "test").deliver()

    def read(self, path, **options):
        return self.call("read", paths=[path], **options).content[0].text

    def write(self, *changes, **options):
        self.sent = request(self.person.head(), *changes, **options)
        self.last = self.call("write", **self.sent).structured_content
        return self.last["code"] or self.last["status"]


@pytest.fixture
def connect(home, remote, person):
    person.commit({"db.md": NOTE})
    clients = []

    def one(**settings):
        clients.append(Client(person, home=home, remote=remote, allow_restructure=True, **settings))
        return clients[-1]

    yield one
    for client in clients:
        client.calls._open()[0].close()


def test_over_stdio_a_stale_read_shows_the_correction_which_then_counts_as_seen(
    home, remote, person
):
    person.commit({"db.md": NOTE})
    with Server("--home", home, "--remote", remote) as server:
        server.text("vault_read", paths=["db.md"])
        head = person.commit({"db.md": FIXED}, "It is SQLite")
        sent = request(server.head(), WHOLE, request_id="blind")
        outcome = server.write(sent)
        assert (outcome["status"], outcome["code"]) == ("conflict", "stale_read")
        assert (
            "It is SQLite" in outcome["their_diff"] and "+We use SQLite." in outcome["their_diff"]
        )
        carried = server.write({"request_id": "c", "base_commit": head, "changes_from": "blind"})
        assert carried["code"] == "would_overwrite"
        with Server("--home", home, "--remote", remote) as restarted:
            assert restarted.write(sent)["code"] == "stale_read"
        assert (
            server.write(request(head, replace("db.md", FIXED + "More.\n")))["status"]
            == "committed"
        )


@pytest.mark.parametrize(
    ("before", "theirs", "after", "changes", "expected"),
    [
        ("db.md", NOTE.replace("We use MySQL.\n", ""), None, [WHOLE], "stale_read"),
        ("db.md", FIXED, None, [section("A")], "stale_read"),
        ("db#A", FIXED, None, [section("A")], "stale_read"),
        ("db#B", FIXED, None, [WHOLE], "stale_read"),
        ("db.md", FIXED, "db#B", [WHOLE], "stale_read"),
        ("db.md", FIXED, None, [APPEND, WHOLE], "stale_read"),
        (
            "db.md",
            FIXED,
            None,
            [change("move", "db.md", to="x.md"), replace("x.md", "")],
            "stale_read",
        ),
        ("db.md", FIXED, None, [section("B")], "committed"),
        ("db.md", NOTE.partition("## B")[0], None, [section("A")], "committed"),
        ("db.md", FIXED, "db#A", [WHOLE], "committed"),
        ("db.md", FIXED, None, [APPEND], "committed"),
        ("README.md", FIXED, None, [WHOLE], "committed"),
        ("db#A", NOTE, None, [section("A")], "committed"),
        ("db#A", NOTE, None, [section("B")], "partly_read"),
        ("db#A", NOTE, "db#B", [WHOLE], "partly_read"),
    ],
)
def test_what_was_read_decides(connect, person, before, theirs, after, changes, expected):
    client = connect(strict=True)
    client.read(before)
    person.commit({"db.md": theirs})
    if after:
        client.read(after)
    assert client.write(*changes) == expected


@pytest.mark.parametrize("own", [APPEND, change("edit", "db.md", old="We use", content="Use")])
@pytest.mark.parametrize("corrected", [False, True])
def test_an_own_write_hides_no_correction(connect, person, own, corrected):
    client = connect(strict=True)
    client.read("db.md")
    person.commit({"db.md": FIXED if corrected else NOTE})
    assert client.write(own) == "committed"
    assert client.write(replace("db.md", "x")) == ("stale_read" if corrected else "committed")
    assert client.write(replace("db.md", "y")) == "committed"


def test_a_note_that_it_wrote_counts_as_shown_and_an_older_version_does_not_undo_that(
    connect, person
):
    client = connect()
    client.write(create("new.md"))
    person.commit({"new.md": "corrected", "db.md": FIXED})
    assert client.write(replace("new.md", "x")) == "stale_read"
    client.read("db.md")
    client.read("db.md", commit=person.commits()[1])
    assert client.write(WHOLE) == "committed"


def test_a_cancelled_read_was_not_shown(connect, person):
    client = connect()
    client.read("db.md")
    person.commit({"db.md": FIXED})
    client.calls.call("vault_read", {"paths": ["db.md"]}, "test")
    assert client.write(WHOLE) == "stale_read"


def test_a_long_note_must_be_read_to_its_end(connect, person):
    person.commit({"db.md": "".join(f"줄 {n}\n" for n in range(8000))})
    strict, lenient = connect(strict=True), connect()
    page = strict.read("db.md")
    assert strict.write(WHOLE) == "partly_read"
    while cursor := re.search(r'cursor="(.*?)"', page):
        page = strict.read("db.md", cursor=cursor[1])
    lenient.read("db.md")
    assert strict.write(change("append", "db.md", content="x")) == "committed"
    assert strict.write(replace("db.md", "".join(f"줄 {n}\n" for n in range(8000)))) == "committed"
    assert lenient.write(WHOLE) == "committed"
    assert "partly_read" in [warning["code"] for warning in lenient.last["warnings"]]


def test_a_difference_that_was_cut_is_not_seen(connect, person):
    client = connect()
    client.read("db.md")
    person.commit({"db.md": NOTE + "".join(f"line {n}\n" for n in range(5000))})
    assert [client.write(WHOLE), client.write(WHOLE)] == ["stale_read"] * 2


def test_the_memory_is_bounded(connect, person, monkeypatch):
    monkeypatch.setattr("projector.write.shown.MAX_NOTES", 1)
    client = connect()
    client.read("db.md")
    client.read("README.md")
    person.commit({"db.md": FIXED})
    assert client.write(WHOLE) == "committed"


@pytest.mark.parametrize("between", [[], [change("append", "db.md", content="x")]])
def test_undoing_its_write_is_a_correction_too(connect, person, between):
    client = connect()
    client.read("db.md")
    assert client.write(replace("db.md", FIXED)) == "committed"
    person.revert(client.last["commit"])
    assert [client.write(own) for own in between] == ["committed"] * len(between)
    assert client.write(replace("db.md", FIXED + "More.\n")) == "stale_read"
    assert client.write(WHOLE) == "committed"


@pytest.mark.parametrize(
    ("read", "theirs", "changes"),
    [
        ("db.md", NOTE + "## C\nTheirs.\n", [section("C") | {"create": True}]),
        ("db#A", FIXED.replace("\n", "\r\n"), [section("A")]),
        ("db.md", FIXED, [change("edit", "db.md", old="## A", content="## Z"), section("Z")]),
    ],
    ids=["new", "every line changed", "renamed by the request"],
)
def test_a_section_is_guarded_however_it_came_to_differ(connect, person, read, theirs, changes):
    client = connect()
    client.read(read)
    person.commit({"db.md": theirs})
    assert [client.write(*changes), client.write(*changes)] == ["stale_read", "committed"]

"""A connection cannot erase text that it was not shown."""

import re

import pytest

from mcp_server.home.settings import load_settings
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
        client.calls.vault.close()


@pytest.mark.slow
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
        ("db.md", FIXED, "db#A", [WHOLE], "stale_read"),
        ("db.md", FIXED, "db.md", [WHOLE], "committed"),
        ("db.md", FIXED, None, [APPEND], "committed"),
        ("README.md", FIXED, None, [WHOLE], "not_read"),
        ("db#A", NOTE, None, [section("A")], "committed"),
        ("db#A", NOTE, None, [section("B")], "partly_read"),
        ("db#A", NOTE, "db#B", [WHOLE], "partly_read"),
        ("db#L1-L4", NOTE, "db#L5-L7", [WHOLE], "committed"),
        (
            "db#A",
            NOTE,
            None,
            [change("edit", "db.md", old="## B\n", content=""), section("A")],
            "partly_read",
        ),
        ("db#A", NOTE, None, [APPEND, section("A")], "committed"),
        ("db#B", NOTE, None, [APPEND, section("B")], "committed"),
        (
            "db.md",
            NOTE,
            None,
            [change("move", "db.md", to="x.md"), replace("x.md", "")],
            "committed",
        ),
    ],
)
@pytest.mark.sampled
def test_what_was_read_decides(connect, person, before, theirs, after, changes, expected):
    client = connect()
    client.read(before)
    person.commit({"db.md": theirs})
    if after:
        client.read(after)
    assert client.write(*changes) == expected


PROPERTIES = "---\nstatus: open\ntags: [a, b]\n---\n" + NOTE
ERASERS = {
    "replace": WHOLE,
    "section": section("A"),
    "delete": change("delete", "db.md"),
    "restore": change("restore", "db.md"),
    "changed value": change("properties", "db.md", properties={"status": "done"}),
    "removed key": change("properties", "db.md", properties={"status": None}),
    "removed item": change("properties", "db.md", remove={"tags": "a"}),
}


@pytest.mark.parametrize("name", ERASERS)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.sampled
def test_every_erasing_op_needs_a_read_of_what_the_base_holds(connect, person, name, saved):
    sent = ERASERS[name] | ({"commit": person.head()} if name == "restore" else {})
    person.commit({"db.md": saved(PROPERTIES)})
    client = connect()
    client.call("search", query="MySQL")
    client.read("db.md", outline=True)
    assert [client.write(sent), client.write(sent)] == ["not_read"] * 2
    assert client.last["status"] == "conflict" and "vault_read" in client.last["message"]
    client.read("db#B")
    assert client.write(sent) == "partly_read"
    client.read("db.md")
    corrected = PROPERTIES.replace("MySQL", "SQLite").replace("open", "due").replace(" b]", " c]")
    person.commit({"db.md": saved(corrected)})
    assert [client.write(sent), client.write(sent)] == ["stale_read", "committed"]


@pytest.mark.parametrize(
    "changes",
    [
        [APPEND],
        [change("edit", "db.md", old="MySQL", content="SQLite")],
        [section("C") | {"create": True}],
        [section("Empty")],
        [change("properties", "db.md", properties={"new": 1, "status": "open", "absent": None})],
        [change("properties", "db.md", add={"tags": "c"})],
        [change("move", "db.md", to="x.md"), create("db.md"), replace("db.md", "x")],
        [create("new.md"), replace("new.md", "x")],
        [replace("empty.md", "x")],
    ],
)
@pytest.mark.sampled
def test_what_erases_nothing_needs_no_read(connect, person, changes):
    person.commit({"db.md": PROPERTIES + "## Empty\n\n", "empty.md": "\n"})
    assert connect().write(*changes) == "committed"


def test_its_own_write_is_no_read_since_agents_share_a_connection(connect):
    client = connect()
    client.write(create("new.md"))
    assert client.write(replace("new.md", "x")) == "not_read"
    client.read("db.md")
    assert {client.write(APPEND) for _ in range(10)} == {"committed"}
    assert client.write(section("A")) == "committed"
    assert client.write(replace("db.md", "x")) == "stale_read"
    assert "+More." in client.last["their_diff"]
    assert client.write(replace("db.md", "x")) == "committed"


def test_a_later_look_at_an_older_version_does_not_undo_a_read(connect, person):
    client = connect()
    person.commit({"db.md": FIXED})
    client.read("db.md")
    client.read("db.md", commit=person.commits()[1])
    assert client.write(WHOLE) == "committed"


def test_what_a_stale_base_shows_counts_as_read(connect, person):
    client, base = connect(), person.head()
    client.read("db.md")
    person.commit({"db.md": FIXED})
    assert client.call("write", **request(base, WHOLE)).structured_content["code"] == "stale_base"
    assert client.write(WHOLE) == "committed"


def test_a_base_that_comes_into_the_branch_later_is_no_way_around(connect, person):
    client, base = connect(), person.commit({"db.md": FIXED}, push=False)
    sent = request(base, WHOLE)
    assert client.call("write", **sent).structured_content["code"] == "base_not_in_history"
    person.commit({"other.md": "x"})
    carried = {"request_id": "c", "base_commit": person.head(), "changes_from": sent["request_id"]}
    assert client.call("write", **carried).structured_content["code"] == "not_read"


def test_a_cancelled_read_was_not_shown(connect, person):
    client = connect()
    client.read("db.md")
    person.commit({"db.md": FIXED})
    client.calls.call("vault_read", {"paths": ["db.md"]}, "test")
    assert client.write(WHOLE) == "stale_read"


def test_a_long_note_must_be_read_to_its_end(connect, person):
    person.commit({"db.md": "".join(f"줄 {n}\n" for n in range(8000))})
    client = connect()
    page = client.read("db.md")
    assert client.write(WHOLE) == "partly_read"
    while cursor := re.search(r'cursor="(.*?)"', page):
        page = client.read("db.md", cursor=cursor[1])
    assert client.write(WHOLE) == "committed"


def test_a_difference_that_was_cut_is_not_seen(connect, person):
    client = connect()
    client.read("db.md")
    person.commit({"db.md": NOTE + "".join(f"line {n}\n" for n in range(5000))})
    assert [client.write(WHOLE), client.write(WHOLE)] == ["stale_read"] * 2


def test_the_memory_is_bounded(connect, person, monkeypatch):
    monkeypatch.setattr("projector.write.read_guard.MAX_NOTES", 1)
    client = connect()
    client.read("db.md")
    client.read("README.md")
    assert client.write(WHOLE) == "not_read"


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
    assert client.write(*changes) == "stale_read"
    assert client.write(*changes) == "committed"


@pytest.mark.parametrize(
    ("folder", "to", "read", "unread"),
    [("f", "f/f", "f/a.md", "f/f/a.md"), ("f/f", "f", "f/f/f/z.md", "f/f/z.md")],
)
def test_notes_that_move_into_each_others_places_are_told_apart(
    connect, person, folder, to, read, unread
):
    person.commit({read: "read\n", unread: "unread\n"})
    client, move = connect(), change("move", folder, to=to)
    client.read(read)
    assert client.write(move, replace(unread.replace(folder, to, 1), "x")) == "not_read"
    assert client.write(move, replace(read.replace(folder, to, 1), "x")) == "committed"


def test_reads_outlast_a_change_of_the_config(connect, person, home):
    person.commit({"private.md": NOTE})
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text("hide = 'private'", encoding="utf-8")
    client = connect()
    client.read("db.md")
    before = client.calls.vault
    (home / "config.toml").write_text("", encoding="utf-8")
    codes = client.write(replace("private.md", "x")), client.write(WHOLE)
    before.close()
    assert codes == ("not_read", "committed")


def test_a_note_that_a_folders_move_leaves_behind_is_still_guarded(connect, person):
    stays = f"f/{'n' * 60}.md"
    person.commit({"f/a.md": "a\n", stays: "unread\n"})
    too_long_for_it = change("move", "f", to="/".join(["d" * 199] * 5))
    assert connect().write(too_long_for_it, replace(stays, "x")) == "not_read"

"""A canary in a hidden note's folder, name, text, tags, alias and reasons reaches no reply."""

import pytest

from mcp_server.hosts.launch import command_line
from mcp_server.tools.calls import Calls
from tests.support.commands import run
from tests.support.requests import change, create, offline, request, said, save

HIDDEN = "Canary 금고/canary-plan.md"
TEXT = (
    '---\naliases: [canary]\ntags: [canary]\ncanary: 1\nsupersedes: "[[open]]"\n---\n'
    "# Canary\nfox canary [[open]] [[open#Part]]\n- [ ] canary\n"
)


@pytest.fixture
def owner(vaults, remote, person):
    owner = vaults(remote=remote, allow_restructure=True)
    owner.base = save(owner, create("open.md", "# Part\nfox\n"), create("b.md", "b\n")).commit
    save(owner, create(HIDDEN, TEXT), reason="Plan the canary", request_id="only")
    both = change("append", HIDDEN, content="canary"), change("append", "b.md", content="more")
    save(owner, *both, reason="Feed the canary", request_id="mixed")
    save(owner, create("Canary 금고/canary-old.md", "moved\n"), reason="canary")
    save(owner, change("move", "Canary 금고/canary-old.md", to="out.md"), reason="canary")
    save(owner, change("edit", HIDDEN, old="cannery", content=""), request_id="refused")
    with offline(owner):
        save(owner, change("append", HIDDEN, content="canary"), reason="canary", request_id="late")
    person.commit({HIDDEN: TEXT + "canary\n", "Canary 금고/canary.png": "x"}, "canary by hand")
    owner.search("fox")
    return owner


@pytest.fixture
def launch(owner, vaults, remote):
    context = {"notes": ["*", HIDDEN]}
    return vaults(remote=remote, allow_restructure=True, hide=["canary 금고"], context=context)


def test_no_tool_shows_or_counts_a_hidden_note(owner, launch):
    calls, base = Calls(launch.settings), owner.base
    filters = ["tag:canar", "[canar]", 'task-todo:""', "changed:7d", "links-to:open", "path:금고"]
    carried = {"request_id": "again", "base_commit": owner.head(), "changes_from": "late"}
    asked = [
        *(("vault_search", {"query": words}) for words in ("fox", "canar plan", "금고")),
        *(("vault_search", {"filter": text}) for text in filters),
        ("vault_search", {"query": "fox", "folder": "Canar 금고"}),
        ("vault_list", {}),
        ("vault_list", {"depth": 2}),
        ("vault_read", {"paths": ["open", "canar-plan", "out"], "follow": 3}),
        *(("vault_history", {"path": path}) for path in ("", "b.md", "out.md", "canar-plan")),
        *(("vault_diff", {"commit": commit}) for commit in ("only", "mixed", "HEAD")),
        ("vault_diff", {"commit": "HEAD", "since": base}),
        *(("vault_status", {"request_id": i}) for i in ("", "only", "mixed", "refused", "late")),
        ("vault_write", request(base, create("n.md"))),
        ("vault_write", carried),
    ]
    for name, arguments in asked:
        assert "canary" not in repr(calls.call(name, arguments, "c").result).lower(), arguments
    for sent in (
        change("append", "canar-plan.md", content="x"),
        change("replace", "open.md", content="[[canar-plan]]\n"),
        change("move", "open.md", to="elsewhere.md"),
    ):
        assert "canary" not in save(launch, sent).model_dump_json().lower()
    assert "canary" not in launch.context().text.lower()
    assert launch.list().total == launch.list(depth=1).total == 4
    assert len(launch.history(since=base).commits) == 4
    assert said(launch.status("only")) == ("committed", None)
    assert owner.read([HIDDEN]).notes[0].content == TEXT + "canary\n"


def test_a_hidden_note_is_like_one_that_never_was_and_cannot_be_written(launch):
    never = HIDDEN.replace("plan", "plot")
    read = [launch.read([path]).notes[0].message.replace(path, "") for path in (HIDDEN, never)]
    assert read[0] == read[1]
    for sent in (
        create(HIDDEN),
        create(never.upper()[:-2] + "md"),
        change("move", "b.md", to=never),
    ):
        assert said(save(launch, sent)) == ("rejected", "not_writable")
    assert command_line(launch.settings).count("--hide") == 1


def test_no_everyday_command_shows_it(launch, remote, home):
    flags = "--remote", remote, "--home", home, "--hide", "Canary*", "--json"
    for command in ("status", "log", "retry", "resume", "lint", "blame b", "undo mixed", "history"):
        assert "canary" not in run(*command.split(), *flags).output.lower(), command


@pytest.mark.parametrize("reused", [False, True])
def test_hiding_follows_a_note_back_through_its_moves(vaults, remote, person, reused):
    owner = vaults(remote=remote, allow_restructure=True)
    first = save(owner, create("open.md", "fox\n")).commit
    old = save(owner, create("a.md", "fox canary\n" * 3), reason="canary", request_id="old").commit
    save(owner, change("edit", "a.md", old="fox canar.", content=""), request_id="refused")
    save(
        owner, change("append", "a.md", content="canary"), change("append", "open.md", content="x")
    )
    calls = Calls(vaults(remote=remote, hide="private").settings)
    assert "canary" in repr(calls.call("vault_search", {"query": "fox"}, "c").result)
    save(owner, change("move", "a.md", to="canary.md"))
    person.commit({"canary.md": None, "private/c.md": "fox canary\n" * 3 + "canary, edited\n"})
    if reused:
        save(owner, create("a.md", "another note\n"))
    restore = change("restore", "a.md", commit=old)
    for name, arguments in [
        ("vault_diff", {"commit": "HEAD"}),
        ("vault_diff", {"commit": "HEAD", "since": old}),
        *(("vault_diff", {"commit": commit}) for commit in person.commits()),
        ("vault_read", {"paths": ["a.md"], "commit": old}),
        ("vault_read", {"paths": ["a.md"]}),
        ("vault_search", {"query": "fox", "commit": old}),
        ("vault_list", {"commit": old}),
        *(("vault_history", {"path": path}) for path in ("", "a.md")),
        *(("vault_status", {"request_id": i}) for i in ("", "old", "refused")),
        *(("vault_write", request(base, create("n.md"))) for base in (first, old)),
        ("vault_write", request(owner.head(), restore)),
    ]:
        assert "canary" not in repr(calls.call(name, arguments, "c").result), arguments
    shown = repr(calls.call("vault_read", {"paths": ["a.md"]}, "c").result)
    assert ("another note" in shown) == reused and "deleted" not in shown


def test_a_note_that_was_moved_out_again_has_its_past_back(vaults, remote):
    owner = vaults(remote=remote, allow_restructure=True)
    old = save(owner, create("a.md")).commit
    save(owner, change("move", "a.md", to="private/a.md"))
    save(owner, change("move", "private/a.md", to="b.md"))
    assert vaults(remote=remote, hide="private").read("a", commit=old).notes[0].content == "text\n"


@pytest.mark.parametrize("order", [1, -1], ids=["copy first", "delete first"])
def test_hiding_follows_a_move_that_took_two_commits(vaults, remote, person, order):
    first = person.commit({"a.md": "canary\n", "gone.md": "plain\n"})
    person.commit({"a.md": "canary, edited\n"})
    for files in [{"private/a.md": "canary, edited\n"}, {"a.md": None}][::order]:
        person.commit(files)
    person.commit({"gone.md": None})
    vault = vaults(remote=remote, hide="private")
    assert not [commit for commit in person.commits() if "canary" in vault.diff(commit).text]
    assert vault.read("gone", commit=first).notes[0].content == "plain\n"


def test_hiding_reaches_an_edit_that_was_merged_after_the_move(vaults, remote, person):
    text = "canary\n" * 9
    start = person.commit({"a.md": text})
    moved = person.commit({"a.md": None, "private/a.md": text})
    person.git("reset", "--hard", start)
    edited = person.commit({"a.md": text + "canary, edited\n"}, push=False)
    person.git("merge", "--no-edit", moved)
    person.git("push", "origin", "HEAD")
    assert "canary" not in vaults(remote=remote, hide="private").diff(edited).text

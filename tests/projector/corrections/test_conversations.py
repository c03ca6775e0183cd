"""Whose conversation a write came from, and taking a whole one back."""

import json
import random
from datetime import timedelta

import pytest
from freezegun import freeze_time

from journal.errors import VaultError
from mcp_server.vault.connection import Connection
from projector.mirror.receipts import receipt_path
from tests.support.commands import run, run_json
from tests.support.person import git
from tests.support.requests import change, create, request, save

LINES = "".join(f"line {n}\n" for n in range(12))


class Chat:
    def __init__(self, vault, client="claude-code 2.1.3"):
        self.vault, self.client, self.connection = vault, client, Connection(vault)
        self.id, self.saved = self.connection.conversation, []

    def save(self, *changes):
        for each in changes:
            self.connection.delivered(self.vault.read([each["path"]]))
        outcome = self.connection.write(request(self.vault.head(), *changes), self.client).outcome
        assert outcome.status == "committed", outcome
        self.saved.append(outcome.request_id)
        return outcome


@pytest.fixture
def vault(vaults, remote):
    return vaults(remote=remote, allow_restructure=True, machine="책상")


@pytest.fixture
def owner(vaults, remote):
    return vaults(remote=remote)


def notes(vault):
    paths = [note.path for note in vault.list().notes]
    return {note.path: note.content for note in vault.read(paths).notes}


def append(path, text):
    return change("append", path, content=f"{text}\n")


def test_receipts_history_and_filters_know_the_conversation(vault, remote, vaults, tmp_path):
    one, other = Chat(vault), Chat(vault)
    first = one.save(create("a.md"))
    other.save(create("b.md"))
    receipt = json.loads(git("show", f"main:{receipt_path(first.request_id)}", cwd=remote))
    assert (receipt["conversation"], receipt["machine"]) == (one.id, "책상")
    assert receipt["digest"] == vault.journal.state(first.request_id).request.digest
    elsewhere = vaults(home=tmp_path / "elsewhere", remote=remote)
    rows = elsewhere.history(by="책상").commits
    assert [(r.conversation, r.machine) for r in rows] == [(other.id, "책상"), (one.id, "책상")]
    assert [row.commit for row in elsewhere.history(by=one.id).commits] == [first.commit]
    assert [hit.path for hit in elsewhere.search(filter=f"by:{other.id}").hits] == ["b.md"]
    assert not elsewhere.search(filter=f"by:{one.id[:5]}").hits
    elsewhere.rebuild()
    assert elsewhere.journal.state(first.request_id).conversation == one.id


def test_a_carried_write_stays_in_its_conversation(vault, person):
    chat, asked = Chat(vault), request(vault.head(), create(), request_id="w")
    person.commit({"x.md": "x"})
    chat.connection.write(asked, chat.client)
    vault.retry("w", apply=True)
    assert vault.history().commits[0].conversation == chat.id


def test_writes_without_one_are_grouped_by_client_and_gaps(vault):
    with freeze_time("2026-03-01 09:00") as time:
        for minutes, client in [(0, "a 1.0"), (20, "b 1.0"), (5, "a 1.1"), (25, "a"), (31, "a")]:
            time.tick(timedelta(minutes=minutes))
            vault.save(f"{minutes}.md", "x", client=client)
    first, b, second, third, late = [r.conversation for r in vault.history().commits[4::-1]]
    assert first == second == third and len({first, b, late}) == 3
    assert vault.undo(conversation=first, apply=True).action == "undone"
    assert set(notes(vault)) == {"README.md", "20.md", "31.md"}


def test_a_conversation_is_taken_back_in_one_commit_and_others_work_stays(vault, owner, person):
    person.commit({"a.md": LINES, "gone.md": "gone\n", "link.md": "[[a]]\n"})
    chat, wanted = Chat(vault), notes(vault)
    chat.save(append("a.md", "bad 1"), create("new.md", "new\n"))
    Chat(vault, "codex").save(append("a.md", "good"))
    chat.save(change("move", "a.md", to="b.md"), append("new.md", "more"))
    chat.save(change("edit", "b.md", old="line 3", content="bad 2"), change("delete", "gone.md"))
    chat.save(change("move", "b.md", to="d/c.md"), create("a.md", "another\n"))
    head, spoiled = person.commit({"theirs.md": "[[c]]\n"}), notes(vault)
    assert (owner.undo(conversation=chat.id).action, person.head()) == ("undo", head)

    undone = owner.undo(conversation=chat.id, apply=True)
    assert person.commits()[:2] == [undone.commit, head] and len(undone.targets) == 4
    assert notes(vault) == wanted | {"a.md": LINES + "good\n", "theirs.md": "[[a]]\n"}
    assert {vault.status(each).code for each in chat.saved} == {"reverted"}
    assert owner.undo(chat.saved, apply=True).action == "already_undone"
    assert owner.undo(chat.saved[0], apply=True).action == "already_undone"
    assert vault.blame("a.md").lines[3].client is None

    owner.undo(undone.commit, apply=True)
    assert notes(vault) == spoiled
    assert {vault.status(each).code for each in chat.saved} == {None}


def test_one_overlap_holds_all(vault, person, home, remote):
    person.commit({"a.md": LINES})
    chat = Chat(vault)
    chat.save(create("new.md"))
    chat.save(change("edit", "a.md", old="line 3", content="bad"))
    chat.save(change("edit", "a.md", old="bad", content="worse"))
    head = person.commit({"a.md": LINES.replace("line 3", "mended")})
    code, held = run_json("undo", *chat.saved, "--apply", "--home", home, "--remote", remote)
    assert (code, person.head(), [o["now"] for o in held["overlaps"]]) == (3, head, [["mended"]])


def test_what_is_undone_already_is_passed_over(vault, owner):
    chat = Chat(vault)
    chat.save(create("a.md", "kept\n"))
    for _ in range(2):
        chat.save(append("a.md", "same"))
    undo = owner.undo(chat.saved[2], apply=True)
    assert owner.undo([chat.saved[2], undo.commit], apply=True).action == "already_undone"
    done = owner.undo(chat.saved[1:], apply=True)
    assert (done.action, notes(vault)["a.md"]) == ("undone", "kept\n")


def test_many_rewrites_of_a_large_note_fit_one_request(vault, owner):
    save(vault, create("a.md", text := "".join(f"{n} {'x' * 900}\n" for n in range(1000))))
    chat = Chat(vault)
    for number in range(10):
        chat.connection.write(request(vault.head(), append("a.md", number)), "c")
        if number == 0:
            save(vault, change("edit", "a.md", old="\n500 ", content="\nother "))
    assert owner.undo(conversation=chat.id, apply=True).action == "undone"
    blob = owner.mirror.blob(owner.head(), "a.md")
    assert owner.mirror.store.content(blob).decode() == text.replace("\n500 ", "\nother ")


@pytest.mark.parametrize(
    "arguments", [[], ["--conversation", "nope"], ["x", "--conversation", "y"]]
)
def test_naming_nothing_is_an_error(vault, home, remote, arguments):
    assert run("undo", *arguments, "--home", home, "--remote", remote).exit_code in (2, 5)


def test_a_hidden_part_refuses_the_whole(vault, vaults, remote):
    chat = Chat(vault)
    chat.save(create("a.md"))
    chat.save(create("private/b.md"))
    with pytest.raises(VaultError, match="may not write"):
        vaults(remote=remote, hide="private").undo(conversation=chat.id, apply=True)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(25))
def test_any_conversation_is_taken_back_exactly(vault, owner, person, seed):
    chance = random.Random(seed)
    person.commit({"a.md": LINES + "[[b]]\n", "b.md": "b\n[[a]]\n", "theirs.md": "t\n"})
    chat, wanted = Chat(vault), notes(vault)
    for step in range(10):
        own = sorted(set(notes(vault)) - {"README.md", "theirs.md"})
        free = [path for path in ("a.md", "b.md", "c.md", "d/e.md", "d/f.md") if path not in own]
        path = chance.choice(own or free)
        choices = [create(chance.choice(free), f"made {step}\n[[a]]\n")] if free else []
        if own:
            choices += [append(path, "same"), change("replace", path, content=f"all {step}\n")]
            choices += [change("delete", path)]
            choices += [change("move", path, to=to) for to in free[:2]]
        chat.save(chance.choice(choices))
        if chance.random() < 0.3:
            save(vault, append("theirs.md", step))
            wanted["theirs.md"] += f"{step}\n"
    spoiled, undone = notes(vault), owner.undo(conversation=chat.id, apply=True)
    assert (undone.overlaps, notes(vault)) == ((), wanted)
    if undone.commit:
        assert (owner.undo(undone.commit, apply=True).overlaps, notes(vault)) == ((), spoiled)

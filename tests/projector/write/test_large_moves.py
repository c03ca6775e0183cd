"""Folders move whole, however many files they have, and undo brings all of it back."""

import pytest

from journal.request import Attach, Create, Delete
from projector.corrections.proposal import Submitter
from tests.support.person import git, git_bytes, tree_paths
from tests.support.requests import change, create, request, save

PNG = b"\x89PNG\0\xff"


@pytest.fixture
def vault(vaults, remote):
    return vaults(remote=remote, allow_restructure=True)


def files(remote, commit="main"):
    rows = git("-c", "core.quotePath=false", "ls-tree", "-r", commit, cwd=remote).splitlines()
    return {row.split("\t")[1]: row.split()[2] for row in rows if "\t.journal/" not in row}


def submit(vault, *changes):
    submitter = Submitter(vault.launch, apply=True, client="test")
    outcome = submitter.submit("sync", lambda proposal: proposal.add(*changes)).outcome
    assert outcome.status == "committed"
    return outcome


def test_a_large_folder_moves_with_its_files_and_back(vault, person, remote):
    notes = {f"old/{n}.md": f"[[{n + 1}]] ![](img/a.png)\n" for n in range(173)}
    person.commit(notes | {"old/img/a.png": PNG, "old/b.canvas": "{}", "old/.keep": ""})
    before = files(remote)
    outcome = save(vault, change("move", "old", to="a/new"))
    moved = {p if ".keep" in p else p.replace("old/", "a/new/"): b for p, b in before.items()}
    assert (outcome.status, files(remote)) == ("committed", moved)
    assert ["old/.keep" in w.message for w in outcome.warnings if w.code == "left_behind"] == [True]
    assert (vault.undo(outcome.request_id, apply=True).action, files(remote)) == ("undone", before)
    assert vault.status(outcome.request_id).code == "reverted"


def test_links_follow_a_moved_attachment(vault, person, remote):
    links = '![[a.png]] ![[{0}/a.png|9]] ![]({1}/a.png) ![](/{1}/a.png) <img src="{1}/a.png">\n'
    person.commit(
        {
            "그림/a.png": PNG,
            "그림/in.md": "![](a.png) ![](../b.png) ![[그림/a.png]]\n",
            "b.png": PNG,
            "n.md": links.format("그림", "그림"),
            "d/n.md": "![](../그림/a.png)\n",
        }
    )
    before, outcome = files(remote), save(vault, change("move", "그림", to="d/my art"))
    texts = {p: git("show", f"main:{p}", cwd=remote) for p in ("n.md", "d/n.md", "d/my art/in.md")}
    html = texts["n.md"].replace('"d/my art', '"d/my%20art')
    assert html.strip() == links.format("d/my art", "d/my%20art").strip()
    assert texts["d/n.md"].strip() == "![](my%20art/a.png)"
    assert texts["d/my art/in.md"].strip() == "![](a.png) ![](../../b.png) ![[d/my art/a.png]]"
    assert (vault.undo(outcome.request_id, apply=True).action, files(remote)) == ("undone", before)


def test_a_hidden_file_stays_unmentioned(vaults, person, remote):
    person.commit({"old/a.md": "a", "old/secret.png": PNG})
    vault = vaults(remote=remote, allow_restructure=True, hide="old/secret.png")
    outcome = save(vault, change("move", "old", to="new"))
    assert "secret" not in outcome.model_dump_json()
    assert {"new/a.md", "old/secret.png"} <= set(tree_paths(remote, "main"))


@pytest.mark.parametrize("folder", ["old", "new"], ids=["edited", "renamed"])
@pytest.mark.sampled
def test_an_undo_reaches_more_than_a_hundred_notes(vault, person, remote, folder):
    person.commit({f"old/{n}.md": f"note {n}\n" for n in range(150)} | {"old/a.png": PNG})
    before = files(remote)
    after = {f"{folder}/{n}.md": f"note {n}\n" + "more\n" * (folder == "old") for n in range(150)}
    gone = dict.fromkeys(path for path in before if path.startswith("old/"))
    commit = person.commit(gone | after | {f"{folder}/a.png": PNG})
    assert (vault.undo(commit, apply=True).action, files(remote)) == ("undone", before)


def test_a_caller_still_spells_out_a_hundred_changes_and_only_notes(vault):
    many = request(vault.head(), *(create(f"{n}.md") for n in range(101)))
    assert vault.write(many).code == "too_large"
    assert save(vault, change("delete", "a.png")).code == "invalid_path"


def test_changes_to_attachments_are_undone_and_replayed(vault, person, remote):
    start = person.commit({"changed.png": b"1", "gone.pdf": b"2", "old.canvas": b"3"})
    before = files(remote)
    outcome = submit(
        vault,
        Attach.of("changed.png", PNG),
        Delete(path="gone.pdf"),
        Delete(path="old.canvas"),
        Attach.of("new.canvas", b"3"),
    )
    after = files(remote)
    assert git_bytes("show", "main:changed.png", cwd=remote) == PNG
    git("update-ref", "refs/heads/main", start, cwd=remote)
    vault.replay(apply=True)
    assert files(remote) == after
    undone = vault.undo(outcome.request_id, apply=True)
    assert (undone.action, len(undone.attachments), files(remote)) == ("undone", 4, before)
    assert (vault.undo(undone.commit, apply=True).action, files(remote)) == ("undone", after)


def test_an_attachment_that_changed_later_holds_the_undo(vault, person):
    outcome = submit(vault, Attach.of("a.png", PNG))
    head = person.commit({"a.png": b"later"})
    held = vault.undo(outcome.request_id, apply=True)
    assert (held.action, held.overlaps[0].path, person.head()) == ("hold", "a.png", head)


def test_replay_projects_changed_and_undone_attachments_onto_newer_work(vault, person, remote):
    start = person.commit({"changed.png": b"1", "gone.pdf": b"2"})
    submit(vault, Attach.of("changed.png", PNG), Delete(path="gone.pdf"))
    mixed = submit(vault, Attach.of("undone.png", PNG), Create(path="undone.md", content="x"))
    vault.undo(mixed.request_id, apply=True)
    wanted = files(remote)
    git("update-ref", "refs/heads/main", start, cwd=remote)
    save(vault, create("newer.md"))
    assert {row.action for row in vault.replay(apply=True).steps} == {"project"}
    assert {p: blob for p, blob in files(remote).items() if p != "newer.md"} == wanted

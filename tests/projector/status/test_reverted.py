"""`reverted` means that the write's changes were undone."""

import pytest

from tests.support.requests import change, create, replace, save

LINES = "".join(f"line {number}\n" for number in range(12))
EDIT = change("edit", "a.md", old="line 1\n", content="changed\n")


@pytest.fixture
def vault(vaults, remote, person):
    person.commit({"a.md": LINES})
    return vaults(remote=remote, allow_restructure=True)


def tidy(person, files=None):
    receipts = {path: None for path in person.files() if path.startswith(".journal/")}
    person.commit(receipts | (files or {}))


@pytest.mark.parametrize("own", [create(), EDIT, change("delete", "a.md")])
@pytest.mark.sampled
def test_deleting_the_receipts_undoes_nothing(vault, person, own):
    saved = save(vault, own, request_id="a")
    tidy(person)
    outcome = vault.status("a")
    assert (outcome.status, outcome.code, outcome.commit) == ("committed", None, saved.commit)


@pytest.mark.parametrize("with_the_tidy_up", [False, True])
def test_nor_does_it_with_other_edits_of_the_note(vault, person, with_the_tidy_up):
    save(vault, EDIT, request_id="a")
    edited = {"a.md": LINES.replace("line 1\n", "changed again\n")}
    if not with_the_tidy_up:
        person.commit(edited)
    tidy(person, edited)
    assert vault.status("a").code is None


@pytest.mark.parametrize("own", [create(), EDIT, change("move", "a.md", to="b.md")])
@pytest.mark.sampled
def test_a_revert_is_seen_and_so_is_its_revert(vault, person, own):
    revert = person.revert(save(vault, own, request_id="a").commit)
    assert vault.status("a").code == "reverted"
    person.revert(revert)
    assert vault.status("a").code is None


def test_a_revert_that_keeps_later_changes_of_the_note_is_seen(vault, person):
    saved = save(vault, EDIT, request_id="a")
    save(vault, change("append", "a.md", content="later\n"))
    person.revert(saved.commit)
    assert vault.status("a").code == "reverted"


def test_putting_the_text_back_by_hand_is_a_revert_only_if_all_of_it_goes(vault, person):
    save(vault, EDIT, create(), request_id="a")
    person.commit({"a.md": LINES})
    assert vault.status("a").code is None
    person.commit({"note.md": None})
    assert vault.status("a").code == "reverted"


@pytest.mark.parametrize("later", [replace("note.md", "new"), change("move", "note.md", to="b.md")])
def test_a_note_that_was_rewritten_or_moved_since_is_not_reverted(vault, later):
    save(vault, create(), request_id="a")
    save(vault, later)
    assert vault.status("a").code is None


def test_text_that_was_put_back_after_a_revert_is_not_reverted(vault, person):
    saved = save(vault, change("append", "a.md", content="new\n"), request_id="a")
    save(vault, EDIT)
    person.revert(saved.commit)
    person.commit({"a.md": person.read("a.md") + b"new\n"})
    assert vault.status("a").code is None


def test_a_short_note_that_was_moved_and_extended_is_not_reverted(vault, person):
    save(vault, create("y.md", "y\n"), request_id="a")
    person.commit({"y.md": None, "z.md": "y\nand much more\n"})
    assert vault.status("a").code is None

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from journal.errors import VaultError
from journal.events import Unsent
from tests.support.commands import run, run_json
from tests.support.requests import change, create, replace, request, said, save


@pytest.fixture
def vault(vaults, remote):
    vault = vaults(remote=remote, allow_restructure=True)
    save(vault, create("a.md", "one\r\n둘\r\nthree\r\n"), create("hub.md", "[[a]]\n"))
    return vault


def append(path, text):
    return change("append", path, content=text)


def text(vault, path):
    return vault.read([path]).notes[0].content


def status(vault, outcome):
    return said(vault.status(outcome.request_id))


def test_an_undo_keeps_later_changes_and_happens_once(vault, vaults, remote, person, tmp_path):
    wrong = save(vault, append("a.md", "wrong"))
    save(vault, append("a.md", "later"))
    save(vault, change("move", "a.md", to="b.md"))
    head = vault.head()
    assert "-wrong" in vault.undo(wrong.request_id).diff
    assert vault.head() == head
    assert vault.undo(wrong.commit[:8], apply=True).action == "undone"
    assert text(vault, "b.md").split() == ["one", "둘", "three", "later"]
    assert status(vault, wrong) == ("committed", "reverted")

    head = save(vault, append("b.md", "wrong")).commit
    elsewhere = vaults(remote=remote, home=tmp_path / "other")
    assert elsewhere.undo(wrong.request_id, apply=True).action == "already_undone"
    assert vault.head() == head


def test_an_undo_can_be_undone_and_made_again(vault):
    wrong = save(vault, change("edit", "a.md", old="둘", content="2"))
    save(vault, append("a.md", "later"))
    vault.undo(vault.undo(wrong.request_id, apply=True).commit, apply=True)
    assert (status(vault, wrong), "2" in text(vault, "a.md")) == (("committed", None), True)
    assert vault.undo(wrong.request_id, apply=True).action == "undone"
    assert text(vault, "a.md").startswith("one\r\n둘\r\nthree\r\nlater")


@pytest.mark.parametrize(
    ("write", "later"),
    [
        (replace("a.md", "one\nX\nthree\n"), replace("a.md", "one\nY\nthree\n")),
        (append("a.md", "x"), change("delete", "a.md")),
        (create("n.md", "x\n"), append("n.md", "y")),
        (change("delete", "a.md"), create("a.md", "new\n")),
        (change("move", "a.md", to="b.md"), create("a.md", "new\n")),
        (change("move", "a.md", to="b.md"), change("move", "b.md", to="c.md")),
    ],
)
@pytest.mark.sampled
def test_an_overlap_saves_nothing(vault, remote, home, write, later):
    first, head = save(vault, write), save(vault, later).commit
    flags = "--remote", remote, "--home", home, "--apply", "--allow-restructure"
    code, result = run_json("undo", first.request_id, *flags)
    assert (code, result["action"], bool(result["overlaps"])) == (3, "hold", True)
    assert result["overlaps"][0]["why"] in run("undo", first.request_id, *flags).stdout
    assert vault.head() == head


def test_creates_moves_and_deletes_are_undone(vault, vaults, remote, person):
    moved = save(vault, change("move", "a.md", to="d/b.md"), create("n.md", "n\n"))
    save(vault, append("hub.md", "again [[b]]\n"), append("d/b.md", "later\n"))
    plain = vaults(remote=remote)
    plain.undo(moved.request_id, apply=True)
    assert [note.path for note in vault.list().notes] == ["README.md", "a.md", "hub.md"]
    assert text(vault, "hub.md") == "[[a]]\nagain [[a]]\n"
    assert status(vault, moved) == ("committed", "reverted")
    kept = text(vault, "a.md")
    assert kept.endswith("later\r\n")
    plain.undo(person.commit({"a.md": None}), apply=True)
    assert text(vault, "a.md") == kept


def test_an_undo_obeys_the_permissions(vault, vaults, remote):
    wrong = save(vault, append("a.md", "x"))
    for settings in ({"protect": ["a.md"]}, {"read_only": True}):
        with pytest.raises(VaultError, match=r"protected|read-only"):
            vaults(remote=remote, **settings).undo(wrong.request_id, apply=True)
    with pytest.raises(VaultError, match="nothing to undo"):
        vault.undo("no such")


@pytest.mark.parametrize("landed", [False, True])
def test_an_interrupted_undo_is_finished_once(vault, landed):
    wrong, write = save(vault, append("a.md", "wrong")), vault.mirror.remote.write

    def die(*arguments):
        if landed:
            write(*arguments)
        raise KeyboardInterrupt

    with patch.object(vault.mirror.remote, "write", die), pytest.raises(KeyboardInterrupt):
        vault.undo(wrong.request_id, apply=True)
    save(vault, append("a.md", "later"))
    vault.undo(wrong.request_id, apply=True)
    assert text(vault, "a.md").split() == ["one", "둘", "three", "later"]
    assert len(vault.history("a.md").commits) == 4
    assert (vault.overview().unsettled, vault.overview().unsaved) == (0, 0)


def test_undos_at_once_make_one_commit(vault, vaults, remote):
    wrong = save(vault, append("a.md", "wrong"))
    others = [vaults(remote=remote) for _ in range(4)]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda other: other.undo(wrong.commit, apply=True), others))
    assert {result.commit for result in results} == {vault.head()}
    assert vault.list(commit="HEAD^").commit == wrong.commit


def test_a_carried_request_is_undone_by_the_id_that_it_had_first(vault):
    stale = vault.head()
    save(vault, append("a.md", "other"))
    vault.save("a.md", "wrong", append=True, base=stale, request_id="first")
    with pytest.raises(VaultError, match="nothing to undo"):
        vault.undo("first")
    vault.retry("first", apply=True)
    assert vault.undo("first", apply=True).action == "undone"
    assert text(vault, "a.md").split() == ["one", "둘", "three", "other"]
    assert vault.undo("first", apply=True).action == "already_undone"


@pytest.mark.parametrize("order", ["ab", "ba", "abc", "acb", "bac", "cab"])
@pytest.mark.parametrize("later", [False, True])
@pytest.mark.sampled
def test_identical_appends_are_undone_one_by_one(vault, order, later):
    writes = {name: save(vault, append("a.md", "same"), request_id=name) for name in sorted(order)}
    other = later and save(vault, append("a.md", "later"))
    for done, name in enumerate(order, 1):
        assert vault.undo(name, apply=True).action == "undone"
        assert text(vault, "a.md").count("same") == len(order) - done
        if other and done == 1:
            vault.undo(other.commit, apply=True)
        reverted = {name for name, write in writes.items() if status(vault, write)[1]}
        assert reverted == set(order[:done])


def test_an_undo_is_not_repeated_on_the_same_change_by_another_write(vault):
    first = save(vault, append("a.md", "same"))
    vault.undo(first.commit, apply=True)
    second = save(vault, append("a.md", "same"))
    assert vault.undo(first.commit, apply=True).action == "already_undone"
    assert (status(vault, first)[1], status(vault, second)[1]) == ("reverted", None)


@pytest.mark.slow
def test_lost_races_do_not_use_up_an_undo(vault, vaults, remote, tmp_path):
    wrong = save(vault, append("a.md", "wrong"))
    other, send = vaults(remote=remote, home=tmp_path / "other"), vault.mirror.remote.write

    def overtaken(*arguments):
        save(other, append("hub.md", "busy"))
        return send(*arguments)

    with (
        patch.object(vault.mirror.remote, "write", overtaken),
        pytest.raises(VaultError, match="again"),
    ):
        vault.undo(wrong.commit, apply=True)
    assert vault.undo(wrong.commit, apply=True).action == "undone"
    assert (status(other, wrong), vault.overview().unsaved) == (("committed", "reverted"), 0)


def test_an_undo_that_a_force_push_dropped_can_be_made_again(vault, person):
    wrong = save(vault, append("a.md", "wrong"))
    vault.undo(wrong.commit, apply=True)
    person.force_push(wrong.commit)
    assert vault.undo(wrong.commit, apply=True).action == "undone"


def test_an_undo_that_retry_saved_counts(vault, person):
    wrong = save(vault, append("a.md", "wrong"))
    save(vault, append("a.md", "later"))
    with (
        patch.object(vault.mirror.remote, "write", return_value=Unsent(detail="Offline.")),
        patch.object(vault.mirror.clock, "sleep"),
    ):
        assert vault.undo(wrong.commit, apply=True).action == "undetermined"
    person.commit({"other.md": "x\n"})
    assert vault.retry(apply=True).requests[0].action == "carried"
    assert status(vault, wrong) == ("committed", "reverted")


@pytest.mark.parametrize("saved", [True, False])
@pytest.mark.parametrize("name", ["head", "HEAD", 10, 40])
@pytest.mark.sampled
def test_a_name_with_two_meanings_is_refused(vault, name, saved):
    base, other = vault.head(), save(vault, append("hub.md", "other")).commit
    name = name if isinstance(name, str) else other[:name]
    vault.write(request(other if saved else base, append("a.md", "x"), request_id=name))
    head = save(vault, append("hub.md", "newest")).commit
    with pytest.raises(VaultError, match="both"):
        vault.undo(name, apply=True)
    assert vault.head() == head
    assert vault.undo(other[:12]).target == other


def test_a_read_refuses_a_name_with_two_meanings_but_not_a_full_commit_id(vault):
    first = vault.head()
    for name in ("head", first):
        save(vault, append("a.md", name), request_id=name)
    with pytest.raises(VaultError, match="both"):
        vault.diff("head")
    assert (vault.diff("HEAD").commit, vault.list(commit=first).commit) == (vault.head(), first)


def test_the_preview_refuses_what_saving_would(vault, vaults, remote):
    wrong = save(vault, change("move", "a.md", to="b.md"))
    for path in ("a.md", "hub.md"):
        with pytest.raises(VaultError, match="protected"):
            vaults(remote=remote, protect=[path], allow_restructure=True).undo(wrong.commit)


@pytest.mark.parametrize("steps", ["a b > A > B", "a > b A B", "a b A c B C", "a b c A B d C D"])
@pytest.mark.sampled
def test_an_identical_append_is_undone_whatever_came_between(vault, steps):
    """A letter appends, its capital undoes that, and > moves the note."""
    path, writes, undone = "a.md", {}, set()
    for step in steps.split():
        if step == ">":
            save(vault, change("move", path, to=(path := f"moved-{path}")))
        elif step.islower():
            writes[step] = save(vault, append(path, "same\n"))
        else:
            assert vault.undo(writes[step.lower()].commit, apply=True).action == "undone"
            undone.add(step.lower())
        assert text(vault, path).count("same") == len(writes) - len(undone)
        assert {name for name, write in writes.items() if status(vault, write)[1]} == undone


def test_a_line_removed_by_hand_does_not_cost_its_twin(vault):
    first, _, last = (save(vault, append("a.md", "same\n")) for _ in range(3))
    vault.undo(first.commit, apply=True)
    save(vault, replace("a.md", text(vault, "a.md").replace("same\r\n", "", 1)))
    assert vault.undo(last.commit, apply=True).action == "already_undone"
    assert text(vault, "a.md").count("same") == 1


@pytest.mark.parametrize("elsewhere", [False, True])
def test_an_unsaved_undo_is_not_carried_once_the_write_is_undone(
    vault, vaults, remote, tmp_path, elsewhere
):
    wrong, other = save(vault, append("a.md", "same")), vaults(remote=remote, home=tmp_path / "b")
    with (
        patch.object(vault.mirror.remote, "write", return_value=Unsent(detail="Offline.")),
        patch.object(vault.mirror.clock, "sleep"),
    ):
        assert vault.undo(wrong.commit, apply=True).action == "undetermined"
    save(other, append("hub.md", "busy"))
    [unsaved] = [row.request_id for row in vault.overview().requests if row.unsaved]
    (other if elsewhere else vault).undo(wrong.commit, apply=True)
    head = save(other, append("a.md", "same")).commit
    if elsewhere:
        for apply in (False, True):
            assert [row.code for row in vault.retry(apply=apply).requests] == ["no_change"]
    else:
        carry = {"request_id": "carry", "changes_from": unsaved, "base_commit": head}
        assert said(vault.write(carry)) == ("rejected", "no_change")
    assert vault.head() == head


def test_an_undo_among_alternating_lines_takes_its_own(vault):
    first, second, *_ = (save(vault, append("a.md", f"{line}\n")) for line in "xyxy")
    vault.undo(first.commit, apply=True)
    last = save(vault, append("a.md", "x\n"))
    for write in (second, last):
        assert vault.undo(write.commit, apply=True).action == "undone"
    assert text(vault, "a.md").split()[3:] == ["x", "y"]


def test_a_subject_with_a_credential_is_not_repeated(vault, person, remote):
    person.commit({"README.md": "changed\n"}, message="use ghp_" + "aB3" * 12)
    assert vault.undo("HEAD", apply=True).action == "undone"
    assert "aB3aB3" not in vault.history().commits[0].reason

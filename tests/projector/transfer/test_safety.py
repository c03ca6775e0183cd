"""What check-in and refresh must get right in a folder that other programs use too."""

import os
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.projector.transfer.conftest import PLAN

pytestmark = pytest.mark.slow

RESTRUCTURE = "--apply", "--allow-restructure"


class Killed(BaseException):
    pass


@contextmanager
def at_step(folder, number, action, dies=False):
    """Runs `action` just before the folder's `number`th change of a name. With `dies`, that change
    and all later ones fail, as after kill -9. Gives a list that is empty if it never got there."""
    count, reached = 0, []

    def counting(real):
        def change(*paths, **options):
            nonlocal count
            if folder in Path(os.fsdecode(paths[0])).parents and not (reached and not dies):
                count += 1
                if count == number + 1:
                    reached.append(number)
                    action()
                if reached and dies:
                    raise Killed
            return real(*paths, **options)

        return change

    names = "replace", "rename", "link", "unlink", "rmdir"
    with patch.multiple(os, **{n: counting(getattr(os, n)) for n in names}), suppress(Killed):
        yield reached


def notes(person):
    return [path for path in person.files() if path[0] != "."]


def test_a_placeholder_is_no_deletion_and_is_not_written_over(copy, person):
    (copy.folder / "plan.md").rename(copy.folder / ".plan.md.icloud")
    assert (copy.checkin(*RESTRUCTURE)[0], "plan.md" in notes(person)) == (0, True)
    person.commit({"plan.md": PLAN + "six\n"})
    assert (copy.refresh()[0], "plan.md" in copy.files()) == (0, False)
    (copy.folder / ".plan.md.icloud").rename(copy.folder / "plan.md")
    assert copy.checkin(*RESTRUCTURE)[1]["notes"] == []
    copy.refresh()
    assert copy.get("plan.md") == PLAN + "six\n"


@pytest.mark.parametrize(("call", "name"), [("io.open", "plan.md"), ("os.scandir", "a")])
def test_what_cannot_be_read_is_no_deletion_and_stops_nothing(copy, person, call, name):
    copy.put("fine.md", "fine\n")
    real = {"io.open": open, "os.scandir": os.scandir}[call]

    def refusing(path, *more, **options):
        if str(path) == str(copy.folder / name):
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *more, **options)

    with patch(call, refusing):
        code, result = copy.checkin(*RESTRUCTURE)
    assert (code, [item["path"] for item in result["left_out"]]) == (1, [name])
    assert notes(person) == ["README.md", "a/other.md", "fine.md", "plan.md"]


def test_a_folder_without_any_of_its_files_deletes_nothing(copy, person):
    head = person.head()
    for path in ("README.md", "a/other.md", "plan.md"):
        (copy.folder / path).unlink()
    copy.checkin(*RESTRUCTURE)
    assert person.head() == head


def test_a_key_that_both_sides_add_is_not_saved_twice(copy, person):
    person.commit({"plan.md": "---\na: 1\nb: 2\n---\ntext\n"})
    copy.refresh()
    copy.change("plan.md", "a: 1", "status: done\na: 1")
    person.commit({"plan.md": "---\na: 1\nb: 2\nstatus: open\n---\ntext\n"})
    code, result = copy.checkin("--apply")
    assert (code, [held["now"] for held in result["held"]]) == (3, [["status: open"]])
    copy.checkin("--apply", "--mine", "plan.md")
    assert person.read("plan.md") == b"---\na: 1\nb: 2\nstatus: done\n---\ntext\n"


def test_a_canvas_is_saved_and_one_that_both_changed_is_held(copy, person):
    person.commit({"a.canvas": "{}", "b.canvas": "{}"})
    copy.refresh()
    for name in ("a.canvas", "b.canvas"):
        copy.put(name, "mine")
    person.commit({"b.canvas": "theirs"})
    copy.refresh()
    code, result = copy.checkin("--apply")
    assert (code, [held["path"] for held in result["held"]]) == (3, ["b.canvas"])
    assert (person.read("a.canvas"), person.read("b.canvas")) == (b"mine", b"theirs")


def test_a_folder_is_renamed_by_letter_case(copy, person):
    person.commit({"a/second.md": "second\n", "a/empty.md": "", "a/i.png": b"\0"})
    copy.refresh()
    person.commit({"a/later.md": "later\n"})
    (copy.folder / "a").rename(copy.folder / "A")
    assert copy.checkin(*RESTRUCTURE)[0] == 0
    moved = [f"A/{name}" for name in ("empty.md", "i.png", "later.md", "other.md", "second.md")]
    assert notes(person) == [*moved, "README.md", "plan.md"]


def in_place(file, text):
    file.write_bytes(text.encode())


def by_renaming(file, text):
    file.with_name(".draft").write_bytes(text.encode())
    file.with_name(".draft").replace(file)


@pytest.mark.parametrize("theirs", [PLAN + "six\n", None], ids=["edited", "deleted"])
@pytest.mark.parametrize("saves", [in_place, by_renaming])
def test_a_save_at_any_moment_of_a_refresh_is_kept(vault, person, tmp_path, saves, theirs):
    old, mine = person.commit({"plan.md": PLAN}), PLAN.replace("one", "ONE")
    person.commit({"plan.md": theirs})
    vault.head()
    for number in range(30):
        vault.export(folder := tmp_path / str(number), commit=old)
        with at_step(folder, number, lambda f=folder: saves(f / "plan.md", mine)) as reached:
            vault.export(folder, refresh=True)
        if not reached:
            break
        assert (folder / "plan.md").read_bytes() == mine.encode(), number
    assert 3 < number < 29


def test_a_refresh_that_is_killed_at_any_moment_shows_no_file_of_its_own(vault, person, tmp_path):
    old = person.commit({"plan.md": PLAN, "gone.md": "gone\n"})
    person.commit({"plan.md": PLAN + "six\n", "gone.md": None, "new.md": "new\n"})
    vault.head()
    for number in range(40):
        vault.export(folder := tmp_path / str(number), commit=old)
        with at_step(folder, number, int, dies=True) as reached:
            vault.export(folder, refresh=True)
        if not reached:
            break
        visible = {file.name for file in folder.glob("[!.E]*")}
        assert visible <= {"README.md", "plan.md", "gone.md", "new.md"}, number
        found = vault.checkin(folder)
        assert (found.notes, found.needs_restructure) == ((), ()), number
        # What was replaced already is the origin of the owner's next edit.
        for name in visible & {"new.md"}:
            (folder / name).write_bytes(b"new\nmine\n")
            assert [note.action for note in vault.checkin(folder).notes] == ["edit"], number
        vault.export(folder, refresh=True)
        assert (folder / "plan.md").read_bytes() == (PLAN + "six\n").encode(), number
        assert len(list(folder.iterdir())) == 5, number
    assert 6 < number < 39


def test_an_import_leaves_out_what_an_earlier_releases_refresh_left(copy, vault):
    copy.put("tmp_0123456789abcdef", "{}")
    assert vault.import_folder(copy.folder, attachments=True).attachments == ()


def test_a_file_that_the_editor_holds_is_reported_and_the_rest_goes_on(copy, person):
    person.commit({"README.md": "new\n", "plan.md": "new\n"})
    real, held = os.replace, copy.folder / "README.md"

    def as_windows(source, target):
        if held in (Path(source), Path(target)):
            raise PermissionError(13, "The file is being used by another process", str(source))
        real(source, target)

    with patch("os.replace", as_windows):
        code, result = copy.refresh()
    assert (code, [item["path"] for item in result["left_out"]]) == (1, ["README.md"])
    assert copy.get("plan.md") == "new\n"
    assert copy.checkin("--apply")[1]["notes"] == []
    assert (copy.refresh()[0], copy.get("README.md")) == (0, "new\n")

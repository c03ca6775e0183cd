"""The owner's folder, on a file system that ignores letter case and locks open files."""

import stat

import pytest

from tests.support.requests import change, create, save
from tests.windows.witness import notes


@pytest.fixture
def folder(tmp_path, vaults):
    save(vaults(), create("노트/a.md", "a\n"), create("b.md", "b\n"), create("c.md", "c\n"))
    assert len(vaults().sync(tmp_path / "내 볼트", apply=True).received) == 3
    return tmp_path / "내 볼트"


def test_an_open_file_waits_and_a_read_only_one_is_replaced(folder, vaults):
    vault = vaults()
    save(vault, *(change("append", path, content="more\n") for path in ("b.md", "c.md")))
    (folder / "c.md").chmod(stat.S_IREAD)
    with (folder / "b.md").open("rb"):
        result = vault.sync()
    assert (result.received, [item.path for item in result.left_out]) == (("c.md",), ["b.md"])
    assert vault.sync().received == ("b.md",)
    assert {file.name for file in folder.iterdir()} == {
        ".journal-export.json",
        "노트",
        "b.md",
        "c.md",
    }


def test_names_change_their_case_once(folder, home, vaults, tmp_path):
    def rename(old, new):
        """In two steps, since Wine ignores a rename by letter case alone."""
        old.rename(tmp_path / "between").rename(old.with_name(new))

    vault, other = vaults(), tmp_path / "other"
    rename(folder / "노트", "notes")
    vault.sync()
    vault.sync(other, apply=True)
    rename(folder / "notes", "Notes")
    rename(folder / "b.md", "B.md")
    assert [file.path for file in vault.sync(folder).saved] == ["Notes/", "B.md"]
    for _ in range(2):
        result = vault.sync(other)
        assert (result.saved, result.unconfirmed) == ((), ())
    rename(other / "notes", "Notes")
    result = vault.sync()
    assert (result.saved, result.left_out, result.still_left_out) == ((), (), ())
    found = {file.relative_to(other).as_posix() for file in other.rglob("*.md")}
    assert found == set(notes(home)) == {"Notes/a.md", "B.md", "c.md"}

from pathlib import Path

import pytest

from tests.projector.recovery.test_backup import place_of, plain
from tests.support.commands import run, run_json
from tests.support.person import Person, git
from tests.support.requests import create, save


@pytest.fixture(params=["plain", "github"])
def place(request, home):
    return place_of(request, home)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "exports" / "my copy"


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_an_old_commit_comes_with_attachments_and_without_receipts(place, vaults, out, tmp_path):
    save(vaults(**place.settings), create("a/note.md", "\ufeffold\r\n"))
    person = Person(place.repository, tmp_path / "person")
    old = person.commit({"a/picture.png": bytes(range(256)), ".obsidian/app.json": "{}"})
    person.commit({"a/note.md": "new", "a/picture.png": None})
    code, result = run_json("export", out, "--commit", old[:8], *place.flags)
    copied = contents(out)
    assert old.encode() in copied.pop(result["marker"])
    assert (code, result["files"], copied) == (0, 4, place.files(old))


@plain
@pytest.mark.parametrize("name", ["mine.md", ".hidden"])
def test_a_folder_that_is_not_empty_is_refused(place, out, name):
    out.mkdir(parents=True)
    (out / name).write_bytes(b"mine")
    assert run_json("export", out, *place.flags)[1]["code"] == "not_empty"
    assert run("export", out / name, *place.flags).exit_code == 1
    assert contents(out) == {name: b"mine"}


def test_no_tree_entry_writes_outside_the_folder(place, out, tmp_path):
    def store(kind, data):
        command = "hash-object", "-w", "--literally", "-t", kind, "--stdin"
        return git(*command, cwd=place.repository, input=data)

    def tree(*entries):
        rows = (f"{mode} {name}\0".encode() + bytes.fromhex(id_) for mode, name, id_ in entries)
        return store("tree", b"".join(rows))

    blob = store("blob", "..")
    inner = tree((100644, "escaped.md", blob))
    files = ["../escaped.md", "..\\escaped.md", (tmp_path / "escaped.md").as_posix()]
    root = tree(
        *((40000, name, inner) for name in ("..", ".", ".git", ".GIT", ".g\u200cit")),
        *((100644, name, blob) for name in (*files, "fine.md")),
        (120000, "link", blob),
        (160000, "module", "1" * 40),
    )
    commit = git("commit-tree", "-m", "Odd names", "-p", "main", root, cwd=place.repository)
    git("update-ref", "refs/heads/main", commit, cwd=place.repository)
    code, result = run_json("export", out, *place.flags)
    assert (code, len(result["left_out"])) == (1, 10)
    assert {entry.name for entry in out.iterdir()} == {"fine.md", result["marker"]}
    assert not list(tmp_path.rglob("*escaped.md"))


@plain
@pytest.mark.parametrize("moves", [0, 1, 2])
def test_an_interrupted_export_can_be_run_again(place, vaults, out, monkeypatch, moves):
    save(vaults(**place.settings), create("a/note.md"))
    rename = Path.replace

    def interrupted(path, target):
        if Path(target).parent == out and len(list(out.iterdir())) > moves:
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        assert run("export", out, *place.flags).exit_code != 0
    assert not list(out.glob("Exported*"))
    marker = run_json("export", out, *place.flags)[1]["marker"]
    assert set(contents(out)) == {*place.files(), marker}

import os
import sys

import pytest

from mcp_server.cli.progress import ProgressLine
from projector.write.writer import Writer
from tests.projector.recovery.test_backup import kill_after, place_of, plain
from tests.support.commands import run, run_json
from tests.support.person import Person, git, tree_paths

pytestmark = pytest.mark.slow


@pytest.fixture(params=["plain", "github"])
def place(request, home):
    return place_of(request, home)


@pytest.fixture
def folder(tmp_path):
    def fill(files):
        for path, content in files.items():
            file = tmp_path / "old vault" / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        return tmp_path / "old vault"

    return fill


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("projector.corrections.proposal.MAX_PROPOSED_CHANGES", 2)


def numbered(count):
    return {f"{number:03}.md": b"%d\n" % number for number in range(count)}


def reasons(result):
    return {item["path"]: item["why"] for item in result["left_out"]}


def test_a_preview_lists_and_changes_nothing(place, folder):
    before = place.refs()
    shown = run("import", folder({"a.md": b"a", "b.png": b"b"}), *place.flags).stdout
    assert all(word in shown for word in ("a.md", "b.png", "attachment", "--apply"))
    assert place.refs() == before


def test_bytes_are_kept_and_names_composed(place, folder):
    notes = {"bom.md": b"\xef\xbb\xbfa\r\nb\r", "empty.md": b"", "nfd.md": "e\u0301".encode()}
    source = folder(notes | {"cafe\u0301/the\u0301.md": b"tea"})
    assert run_json("import", source, "--apply", *place.flags)[1]["imported"] == 4
    assert place.files() == notes | {"caf\xe9/th\xe9.md": b"tea", "README.md": b"# Vault\n"}
    code, again = run_json("import", source, "--apply", *place.flags)
    assert (code, again["imported"], again["present"]) == (0, 0, 4)
    assert run("verify", *place.flags).exit_code == 0


@plain
def test_each_file_that_is_left_out_has_its_reason(place, folder):
    cases = {
        ".hidden.md": (b"", "dot"),
        "a.png": (b"", "attachment"),
        "draft.md": (b"", "excluded"),
        "locked.md": (b"", "protected"),
        "latin.md": (b"caf\xe9", "UTF-8"),
        "wide.md": ("a".encode("utf-16-le"), "UTF-8"),
        "big.md": (b"a" * (2**20 + 1), "1 MiB"),
        "readme.md": (b"", "README.md"),
        "Exported from commit 0123456789ab.md": (b"", "export"),
    }
    if sys.platform == "linux":
        cases |= {"why?.md": (b"", "Windows"), "con.md": (b"", "Windows"), "a.md": (b"", "A.md")}
    kept = {"A.md": b"", "Exported from commit logs.md": b""}
    source = folder({path: c[0] for path, c in cases.items()} | kept | {".obsidian/a.md": b""})
    expected = {path: c[1] for path, c in cases.items()} | {".obsidian/": "dot"}
    if sys.platform == "linux":
        (source / "link.md").symlink_to("A.md")
        (source / os.fsdecode(b"x\xff.md")).touch()
        expected |= {"link.md": "link", "x .md": "character"}
    flags = "--exclude", "dra*", "--protect", "locked.md", "--apply"
    code, result = run_json("import", source, *flags, *place.flags)
    assert (code, set(result["notes"]), set(reasons(result))) == (1, set(kept), set(expected))
    assert all(expected[path] in why for path, why in reasons(result).items())


@pytest.mark.parametrize(("count", "size"), [(1001, 1), (9, 2**20)])
def test_batches_stay_within_the_limits(place, folder, count, size):
    source = folder(dict.fromkeys(numbered(count), b"a" * size))
    assert run_json("import", source, "--apply", *place.flags)[1]["imported"] == count
    assert git("rev-list", "--count", "main", cwd=place.repository) == "3"


def test_an_old_copy_neither_replaces_nor_resurrects(place, folder, tmp_path):
    old = dict.fromkeys(["edited.md", "deleted.md", "cafe\u0301.md"], b"old")
    person = Person(place.repository, tmp_path / "person")
    person.commit(old)
    head = person.commit(dict.fromkeys(old) | {"edited.md": "new"})
    code, result = run_json("import", folder(old), "--apply", *place.flags)
    assert (code, len(reasons(result)), person.head()) == (0, 3, head)


@pytest.mark.usefixtures("small_batches")
def test_what_a_person_does_in_mid_import_stands(place, folder, tmp_path, monkeypatch):
    person, write, calls = Person(place.repository, tmp_path / "person"), Writer.write, []

    def interfere(*arguments, **keywords):
        calls.append(arguments)
        if len(calls) == 2:
            person.commit({"002.md": "mine", "003.md": "brief", "004.md": "4\n"})
            person.commit({"003.md": None})
        return write(*arguments, **keywords)

    monkeypatch.setattr(Writer, "write", interfere)
    code, result = run_json("import", folder(numbered(6)), "--apply", *place.flags)
    assert (code, result["imported"], result["present"]) == (1, 3, 1)
    assert set(reasons(result)) == {"002.md", "003.md"}
    assert (place.files()["002.md"], place.files().get("003.md")) == (b"mine", None)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("place", ["github"], indirect=True)
@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("drop_reply", 0),
        ("ruleset", 1),
        pytest.param("drop_reply_then_down", 4, marks=pytest.mark.slow),
    ],
)
def test_a_lost_reply_or_a_refusal_saves_no_batch_twice(place, folder, fault, code):
    command = "import", folder(numbered(3)), "--apply", *place.flags
    place.hub.inject(fault)
    assert run(*command).exit_code == code
    place.hub.down = False
    assert run(*command).exit_code == 0
    assert git("rev-list", "--count", "main", cwd=place.repository) == "3"
    assert run("status", *place.flags).exit_code == 0


@plain
def test_progress_goes_to_stderr(place, folder, monkeypatch):
    monkeypatch.setattr("mcp_server.cli.progress._QUIET_SECONDS", 0)
    result = run("import", folder(numbered(2)), "--json", *place.flags)
    assert result.stderr.startswith("Reading files: 0 of 2\n")
    assert result.stdout.startswith("{")


def test_a_terminal_line_is_covered_by_the_next(capsys, monkeypatch):
    monkeypatch.setattr("mcp_server.cli.progress._QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    line = ProgressLine()
    line("Longer", 1, 2)
    line("Short", 2, 2)
    assert capsys.readouterr().err == "Longer: 1 of 2\rShort: 2 of 2 \n"


@pytest.mark.parametrize("step", ["write.writer.draft_of", "remotes.remote.Remote.write"])
def test_a_killed_import_can_be_run_again(place, folder, step):
    command = "import", folder(numbered(1001)), "--apply", *place.flags
    if place.hub:
        step = step.replace("remote.Remote", "github.GitHubRemote")
    kill_after(f"projector.{step}", *command)
    assert run(*command).exit_code == 0
    assert set(numbered(1001)) < set(tree_paths(place.repository, "main"))
    assert git("rev-list", "--count", "main", cwd=place.repository) == "3"
    assert run("verify", *place.flags).exit_code == 0


def test_a_credential_in_a_name_leaves_only_that_file_out(vault, tmp_path):
    (folder := tmp_path / "named").mkdir()
    for name in ("a.md", f"z ghp_{'aB3' * 12}.md"):
        (folder / name).write_bytes(b"text")
    result = vault.import_folder(folder, apply=True)
    assert (result.notes, len(result.left_out)) == (("a.md",), 1)
    assert "aB3aB3" not in result.model_dump_json()


def test_notes_can_go_into_a_folder_once(vault, home, remote, tmp_path):
    (folder := tmp_path / ".claude" / "memory").mkdir(parents=True)
    for name in ("README.md", "skip.md"):
        (folder / name).write_bytes(b"text")
    command = (
        "import",
        folder,
        "--exclude",
        "skip.md",
        "--home",
        home,
        "--remote",
        remote,
        "--apply",
    )
    for imported in (1, 0):
        code, result = run_json(*command, "--into", "기억\\claude/")
        assert (code, result["imported"]) == (0, imported)
    assert vault.read(["기억/claude/README.md"]).notes[0].content == "text"
    assert run_json(*command, "--into", "../out")[1]["code"] == "invalid_path"

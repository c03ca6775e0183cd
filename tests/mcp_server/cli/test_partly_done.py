"""A command says by its exit code that it left work undone, and replaces nothing by surprise."""

import json
from types import SimpleNamespace

import pytest

from tests.support.commands import run, run_json
from tests.support.requests import create, request

pytestmark = pytest.mark.slow

# The start of a page as 3a13116 wrote it.
EARLIER_PAGE = (
    '<!doctype html><html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-'
    'Policy" content="default-src &#39;none&#39;; form-action &#39;none&#39;"><meta name="viewport"'
    ' content="width=device-width, initial-scale=1"><meta name="referrer" content="no-referrer">'
    "<title>Review of vault</title>"
)


@pytest.fixture(autouse=True)
def _on_remote(_isolated, remote, monkeypatch):
    monkeypatch.setenv("JOURNAL_REMOTE", str(remote))


@pytest.fixture
def folder(tmp_path):
    def fill(files):
        for name, content in files.items():
            (file := tmp_path / "folder" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        return tmp_path / "folder"

    return fill


def test_jobs_on_the_last_known_head_are_undetermined(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("JOURNAL_REMOTE", hub.url)
    assert run("export", tmp_path / "copy").exit_code == 0
    hub.write_token = "renewed"
    assert run("backup", tmp_path / "backup.zip").exit_code == 4
    assert (tmp_path / "backup.zip").exists()
    assert run("export", tmp_path / "copy", "--refresh").exit_code == 4
    assert run_json("export", tmp_path / "other")[0] == run_json("rebuild")[0] == 4


@pytest.mark.parametrize(
    ("name", "content", "flags", "code"),
    [
        ("latin.md", b"\xe9", "", 1),
        ("README.md", b"other", "", 1),
        ("con.md", b"a", "", 1),
        ("rules/a.md", b"a", "--protect rules", 1),
        ("latin.md", b"\xe9", "--exclude latin.md", 0),
        (".obsidian/app.json", b"{}", "--attachments", 0),
        ("Thumbs.db", b"a", "--attachments", 0),
        ("a.png", b"a", "", 0),
    ],
)
def test_an_import_fails_for_what_it_refused(folder, name, content, flags, code):
    source = folder({"fine.md": b"fine", name: content})
    exit_code, result = run_json("import", source, "--apply", *flags.split())
    assert (exit_code, result["imported"]) == (code, 1)


def test_a_second_import_revives_nothing_and_is_no_failure(folder, person):
    source = folder({"a.md": b"a", "b.md": b"b", "그림.png": b"\0", "kept.png": b"\1"})
    assert run("import", source, "--attachments", "--apply").exit_code == 0
    head = person.commit({"a.md": None, "b.md": "edited", "그림.png": None})
    code, result = run_json("import", source, "--attachments", "--apply")
    assert (code, person.head(), len(result["left_out"])) == (0, head, 3)


def test_an_import_says_the_same_of_every_hidden_path(folder, person):
    person.commit({"private/there.md": "a"})
    source = folder({"private/there.md": b"a", "private/new.md": b"b"})
    code, result = run_json("import", source, "--hide", "private", "--apply")
    assert (code, [i["why"] for i in result["left_out"]]) == (
        0,
        ["this launch hides that path"] * 2,
    )


def test_an_export_that_lacks_a_file_fails(person, tmp_path):
    person.commit({"a.md": "a", ".journal-export.json": "{}"})
    assert run("export", tmp_path / "copy").exit_code == 1
    assert run("export", tmp_path / "copy", "--refresh").exit_code == 1


def test_a_checkin_fails_until_every_change_is_saved(folder):
    run("export", copy := folder({}))
    folder({"a.png": b"\0", "Thumbs.db": b"\0"})
    assert run("checkin", copy, "--apply").exit_code == 0
    (copy / "README.md").unlink()
    assert run("checkin", copy, "--apply").exit_code == 1
    assert run("export", copy, "--refresh").exit_code == 0


def leave_pending(remote, base, path):
    away = remote.rename(remote.with_name("away"))
    sent = json.dumps(request(base, create(path), request_id="late"))
    assert run("write", "--request", "-", "--timeout", "0.2", input=sent).exit_code == 4
    away.rename(remote)


def test_a_resume_that_leaves_a_request_unsaved_is_a_conflict(remote, person):
    leave_pending(remote, run_json("list")[1]["commit"], "a.md")
    person.commit({"b.md": "b"})
    assert run("resume").exit_code == run_json("resume")[0] == 3
    run("retry", "--apply")
    assert run("resume").exit_code == 0


@pytest.mark.parametrize(("path", "code"), [("leak.md", 1), ("other.md", 0)])
def test_a_purge_fails_if_a_request_for_that_note_stays(remote, person, path, code):
    base = person.head()
    run("write", "leak.md", "-t", "secret")
    person.force_push(base)
    leave_pending(remote, base, path)
    assert run("purge", "--apply").exit_code == code


@pytest.mark.parametrize("text", ["mine", "", "<!doctype html><title>Review of a book</title>"])
def test_a_review_replaces_only_a_review(tmp_path, text):
    (page := tmp_path / "page.html").write_text(text, encoding="utf-8")
    assert run_json("review", "--output", page)[1].get("code") == "file_exists"
    assert page.read_text(encoding="utf-8") == text
    page.write_text(EARLIER_PAGE, encoding="utf-8")
    assert [run("review", "--output", page).exit_code for _ in range(2)] == [0, 0]


def test_on_windows_question_marks_are_refused_from_a_pipe_alone(person, tmp_path, monkeypatch):
    monkeypatch.setattr("mcp_server.cli.write.os", SimpleNamespace(name="nt"))
    head = person.head()
    for arguments, text in (
        (["a.md"], "?? ???\r\n"),
        (["a.md", "--file", "-"], "\ufeff??\r\n"),
        (["--request", "-"], json.dumps(request(head, create("a.md", "??")))),
    ):
        code, error = run_json("write", *arguments, input=text)
        assert (code, error["code"], person.head()) == (1, "lost_characters", head)
    (tmp_path / "in.md").write_bytes(b"a ?? b")
    assert run("write", "a.md", "--file", tmp_path / "in.md").exit_code == 0
    assert run("write", "b.md", input="정말??").exit_code == 0

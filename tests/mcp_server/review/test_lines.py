"""A line that is copied from the page does what its label says."""

import os
import shutil
import subprocess
import sysconfig

import pytest

from tests.mcp_server.review.pages import lines_of, paste, prose, text_of, write
from tests.support.client import Server, environment
from tests.support.commands import run
from tests.support.person import Person, bare_repository
from tests.support.requests import create, offline, replace, request


def test_a_conversations_line_takes_back_no_more_than_the_page_shows(vault, person, file):
    write(vault, "codex", create("ops/a.md"), create("beside.md"))
    write(vault, "codex", create("other.md"))
    write(vault, "codex", create("ops/b.md"))
    vault.review("ops", output=file)
    write(vault, "codex", create("ops/later.md"))
    assert "1 more write of this conversation is not on this page" in text_of(file)
    assert "also takes back 1 change to a file outside ops" in text_of(file)
    paste(*lines_of(file, "undo_all"))
    notes = [path for path in person.files() if path.endswith(".md")]
    assert notes == ["README.md", "ops/later.md", "other.md"]


@pytest.mark.slow
def test_lines_name_the_vault_as_flags_and_variables_did(hub, file, home, monkeypatch):
    def line(*flags):
        assert run("review", "--output", file, *flags).exit_code == 0
        assert hub.write_token not in file.read_text("utf-8")
        return lines_of(file, "undo")[0].split(maxsplit=4)[4:]

    monkeypatch.delenv("JOURNAL_HOME")
    run("write", "a.md", "--text", "a")
    assert line() == []
    monkeypatch.setenv("JOURNAL_HOME", str(home))
    monkeypatch.setenv("JOURNAL_GITHUB_API", hub.api)
    assert line("--remote", hub.url, "--branch", "main") == [
        f"--home '{home.as_posix()}' --remote {hub.url} --branch main --github-api {hub.api}"
    ]


def test_a_write_that_history_lost_is_brought_back_or_given_up(vault, person, file):
    base = vault.head()
    write(vault, "codex", create("a.md"), request_id="-kept")
    write(vault, "codex", create("b.md"), request_id="lost")
    person.force_push(base)
    vault.review(output=file)
    paste(lines_of(file, "replay")[1])
    paste(lines_of(file, "give_up")[0])
    assert vault.review().needs_you == ()
    assert [path in person.files() for path in ("a.md", "b.md")] == [True, False]


@pytest.mark.slow
def test_a_blind_write_can_only_be_given_up(vault, home, remote, file):
    with Server("--home", home, "--remote", remote) as server:
        assert server.write(request(vault.head(), replace("README.md", "x")))["code"] == "not_read"
    vault.review(output=file)
    assert lines_of(file, "save") + lines_of(file, "sync") == []
    paste(*lines_of(file, "give_up"))
    assert vault.review().needs_you == ()


def test_the_sync_lines_save_what_waits_and_a_conflict(vault, person, file):
    base = vault.head()
    head = person.commit({"x.md": "x"})
    vault.write(request(base, create("conflict.md"), request_id="-left.1"))
    with offline(vault):
        vault.write(request(head, create("unsaved.md")))
    head = person.commit({"y.md": "y"})
    vault.head()
    with offline(vault):
        vault.write(request(head, create("undetermined.md")))
    kinds = [item.kind for item in vault.review(output=file).needs_you]
    assert kinds == ["undetermined", "unsaved", "conflict"]
    paste(*set(lines_of(file, "sync")))
    assert [item.kind for item in vault.review().needs_you] == ["conflict"]
    paste(*lines_of(file, "save"))
    assert vault.review().needs_you == ()
    assert {"conflict.md", "unsaved.md", "undetermined.md"} <= set(person.files())


@pytest.mark.slow
@pytest.mark.parametrize(
    "shell", [("sh", "-c"), ("pwsh", "-NoProfile", "-Command")], ids=["sh", "pwsh"]
)
def test_lines_are_pasted_into_a_shell(vaults, tmp_path, file, monkeypatch, shell):
    def pasted(line):
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        env = environment({"PATH": path, "POWERSHELL_TELEMETRY_OPTOUT": 1})
        start = "$PSNativeCommandArgumentPassing = 'Legacy'; " * (shell[0] == "pwsh")
        done = subprocess.run(
            [*shell, start + line], env=env, cwd=tmp_path.parent, capture_output=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.decode()

    assert shutil.which(shell[0]), "Run `. .ci/tools`, which installs PowerShell."
    remote = bare_repository(tmp_path / "내 볼트 (a&b);$x.git", branch="노트,1")
    person = Person(remote, tmp_path / "clone")
    monkeypatch.chdir(tmp_path)
    home = "O'Brien\u2019s  홈 `a` $HOME! \u201cq\u201d"
    vault = vaults(home=home, remote=f"./{remote.name}", branch="노트,1")
    base, many = vault.head(), {f"n/{n}.md": f"note {n}\n" for n in range(150)}
    person.commit(many | {"a.md": prose("a", 60)})
    person.commit(dict.fromkeys(many, "changed\n"))
    write(vault, "codex", replace("a.md", "x\n"))
    write(vault, "codex", create("b.md"))
    vault.write(request(base, create("c.md", prose("c", 200)), request_id="-a.b:c"), client="late")
    vault.review(output=file)

    assert "thing199" in pasted(*lines_of(file, "whole_text"))
    pasted(*lines_of(file, "give_up"))
    pasted(*lines_of(file, "dismiss"))
    assert vault.review().needs_you == ()
    pasted(lines_of(file, "undo_all")[0])
    assert person.read("a.md").decode() == prose("a", 60) and "b.md" not in person.files()
    pasted(lines_of(file, "undo")[3])
    assert [person.read(f"n/{n}.md") for n in (0, 149)] == [b"note 0\n", b"note 149\n"]

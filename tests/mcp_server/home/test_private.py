"""No other user can read a copy of the notes."""

import os
from pathlib import Path

import pytest

from tests.support.commands import run

pytestmark = pytest.mark.slow


@pytest.fixture
def place(tmp_path, monkeypatch):
    """An empty working folder, under the usual umask."""
    (folder := tmp_path / "place").mkdir()
    monkeypatch.chdir(folder)
    earlier = os.umask(0o022)
    yield folder
    os.umask(earlier)


def is_open(path):
    return bool(path.stat().st_mode & 0o077)


def readable(folder):
    return [entry.name for entry in folder.iterdir() if is_open(entry)]


@pytest.mark.parametrize(
    "command",
    [
        "list",
        "log",
        "status x",
        "dismiss x",
        "rebuild",
        "verify",
        "purge",
        "replay --apply",
        "init",
    ],
)
def test_whichever_command_makes_the_home(place, command):
    run(*command.split(), "--home", "a/home")
    run("write", "a.md", "-t", "a", "--home", "a/home")
    assert readable(place) + readable(place / "a") + readable(place / "a/home") == []


def make_copies():
    Path("empty").mkdir()
    for command in (
        "init ./remotes/new/vault.git",
        "write folder/a.md -t a",
        "backup backup.zip",
        "backup backups/new/backup.zip",
        "review --output review.html",
        "review --output pages/new/review.html",
        "read folder/a.md --output a.md",
        "export exports/new",
        "export empty",
        "write b.md -t b",
        "export empty --refresh",
        "replay --to ./replayed/vault.git --apply",
        "restore backup.zip --home homes/new --remote ./restored/vault.git",
        "doctor --live ./scratch.git",
    ):
        assert run(*command.split()).exit_code == 0 or "--live" in command, command


def test_every_copy_and_each_folder_on_its_way(place):
    make_copies()
    assert readable(place) == ["empty"]
    for folder in ("empty", "remotes", "backups", "pages", "exports", "replayed", "homes"):
        assert readable(place / folder) == []
    Path("review.html").chmod(0o644)
    run("review", "--output", "review.html")
    assert not is_open(place / "review.html")


@pytest.mark.parametrize("shared", [False, True])
def test_a_readable_home_is_made_private(place, shared):
    run("write", "a.md", "-t", "a", "--home", place)
    for path in (place, *place.iterdir()):
        path.chmod(0o755)
    if shared:
        Path("theirs").touch()
    run("list", "--home", place)
    assert (is_open(place), readable(place)) == (shared, ["theirs"] * shared)


def test_on_windows_no_folder_is_given_a_mode(place, monkeypatch):
    modes, mkdir = set(), os.mkdir

    def noting(path, mode=0o777):
        modes.add(mode)
        mkdir(path, mode)

    monkeypatch.setattr("journal.folder.HAS_MODES", False)
    monkeypatch.setattr(os, "mkdir", noting)
    run("write", "embedded.md", "-t", "a")
    make_copies()
    assert modes == {0o777}

"""A repository on this machine either works, or is refused by name and left as it was."""

import pytest

from tests.support.commands import run, run_json
from tests.support.person import bare_repository, git
from tests.support.requests import create, request, save

pytestmark = pytest.mark.slow


def configured(*settings):
    def make(path, source):
        git("clone", "--bare", "--template=", source, path)
        for name, value in (("core.repositoryformatversion", "1"), *settings):
            git("config", "--file", path / "config", name, value)

    return make


def cloned(*options):
    def make(path, source):
        git("config", "uploadpack.allowFilter", "true", cwd=source)
        git("clone", "--bare", "--template=", *options, source.as_uri(), path)

    return make


def sha256(path, _):
    git("init", "--bare", "--template=", "--object-format=sha256", path)


def garbled(path, _):
    (bare_repository(path) / "config").write_bytes(b"[core\n")


REFUSED = {
    "SHA-256": sha256,
    "reftable": configured(("extensions.refStorage", "reftable")),
    "format version is 2": configured(("core.repositoryformatversion", "2")),
    "compatobjectformat": configured(("extensions.compatObjectFormat", "sha256")),
    "shallow": cloned("--depth=1"),
    "partial clone": cloned("--filter=blob:none"),
    "config file": garbled,
    "linked worktree": lambda path, source: git("worktree", "add", "--detach", path, cwd=source),
}


def files(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("name", REFUSED)
def test_every_way_in_refuses_it_by_name_and_unharmed(vault, remote, home, tmp_path, name):
    save(vault, create())
    path, backup = tmp_path / "odd.git", tmp_path / "backup.zip"
    assert run("backup", backup, "--home", home, "--remote", remote).exit_code == 0
    REFUSED[name](path, remote)
    before, odd = files(path), ["--home", tmp_path / "new", "--remote", path]
    for command in (
        ["init", *odd],
        ["list", *odd],
        ["restore", backup, *odd],
        ["write", "a.md", "--text", "x", *odd],
        ["replay", "--apply", "--to", path, "--home", home, "--remote", remote],
    ):
        code, printed = run_json(*command)
        assert code != 0 and name in printed["message"], command
    assert files(path) == before


def test_a_write_that_may_have_landed_is_not_called_rejected(vault, remote):
    landed, send = request(vault.head(), create()), vault.mirror.remote.write

    def convert_and_die(*arguments):
        send(*arguments)
        git("config", "--file", remote / "config", "extensions.refStorage", "reftable")
        raise KeyboardInterrupt

    vault.mirror.remote.write = convert_and_die
    with pytest.raises(KeyboardInterrupt):
        vault.write(landed)
    vault.mirror.remote.write, before = send, files(remote)
    assert vault.write(landed).status == "undetermined"
    refused = vault.write(request(landed["base_commit"], create("other.md")))
    assert (refused.status, refused.code) == ("rejected", "unsupported_repository")
    assert "reftable" in refused.message and files(remote) == before


def test_a_branch_in_a_linked_worktree_is_read_but_not_moved(vault, remote, tmp_path):
    git("worktree", "add", tmp_path / "desk", "main", cwd=remote)
    before, sent = files(remote), request(vault.head(), create())
    outcome = vault.write(sent)
    assert (outcome.status, outcome.code, files(remote)) == ("rejected", "not_bare", before)
    assert "linked worktree desk" in outcome.message
    git("switch", "--detach", cwd=tmp_path / "desk")
    assert vault.write(sent).status == "committed"


def test_precious_objects_are_read_but_not_written(vault, remote):
    git("config", "extensions.preciousObjects", "true", cwd=remote)
    assert "preciousObjects" in save(vault, create()).message


@pytest.mark.parametrize(
    "make",
    [
        configured(("extensions.objectFormat", "sha1"), ("extensions.worktreeConfig", "true")),
        lambda path, source: git("clone", "--bare", "--shared", source, path),
    ],
)
def test_harmless_extensions_and_borrowed_objects_work(vaults, remote, tmp_path, make):
    path = tmp_path / "fine.git"
    make(path, remote)
    assert save(vaults(remote=path), create()).commit == git("rev-parse", "main", cwd=path)
    git("fsck", "--strict", cwd=path)

"""Gitea and OpenSSH start, and carry a push and a fetch."""

import pytest

from tests.support.gitea import Gitea
from tests.support.person import GitError, Person, bare_repository, git
from tests.support.sshd import SshServer

pytestmark = pytest.mark.slow


def test_gitea_serves_private_repositories_to_its_tokens(tmp_path):
    with Gitea(tmp_path / "gitea") as gitea:
        url = gitea.new_repository()
        with pytest.raises(GitError, match="Username"):
            git("ls-remote", url)
        writer = Person(url.replace("://", f"://anyone:{gitea.token}@"), tmp_path / "writer")
        reader = Person(url.replace("://", f"://anyone:{gitea.read_token}@"), tmp_path / "reader")
        assert writer.commit({"a.md": "A"}) == reader.head()
        assert (reader.branch, reader.files()) == ("main", ["README.md", "a.md"])
        with pytest.raises(GitError, match="403"):
            reader.commit({"b.md": "B"})
        writer.force_push(writer.commits()[-1])
        assert reader.files() == ["README.md"]

        founder = Person(gitea.authenticated(gitea.new_repository(empty=True)), tmp_path / "new")
        assert [founder.commit({"a.md": "A"})] == founder.commits()


def test_sshd_serves_a_bare_repository(tmp_path, monkeypatch):
    repository = bare_repository(tmp_path / "vault.git")
    with SshServer(tmp_path / "ssh server") as server:
        monkeypatch.setenv("GIT_SSH_COMMAND", server.ssh_command)
        commit = Person(server.url(repository), tmp_path / "person").commit({"a.md": "A"})
    assert git("rev-parse", "main", cwd=repository) == commit

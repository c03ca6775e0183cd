"""The real `git` program, as a witness that shares no code with the product."""

import os
import subprocess
from pathlib import Path

_SETTINGS = {
    "user.name": "A Person",
    "user.email": "person@example.invalid",
    "init.defaultBranch": "main",
    "core.autocrlf": "false",
    "core.quotepath": "false",
    "core.precomposeunicode": "false",
    "core.longpaths": "true",
    # Git reads these two from the user's home even when it reads no configuration there.
    "core.excludesFile": "",
    "core.attributesFile": "",
    # Background housekeeping would outlive the test that owns the folder.
    "gc.auto": "0",
    "maintenance.auto": "false",
}
# These say how to reach a remote; Git's other variables could point it at another repository.
_INHERITED = {"GIT_EXEC_PATH", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO"}


class GitError(RuntimeError):
    """`git` failed; the message holds what it printed."""


def git_environment():
    """An environment in which `git` ignores the machine's configuration and never prompts."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in _INHERITED or not (name.startswith("GIT_") or name == "SSH_ASKPASS")
    }
    environment.update(
        GIT_CONFIG_GLOBAL=os.devnull,
        GIT_CONFIG_NOSYSTEM="1",
        GIT_CONFIG_COUNT=str(len(_SETTINGS)),
        GIT_TERMINAL_PROMPT="0",
        GIT_EDITOR="true",
        LC_ALL="C",
        no_proxy="*",
    )
    for index, (key, value) in enumerate(_SETTINGS.items()):
        environment[f"GIT_CONFIG_KEY_{index}"] = key
        environment[f"GIT_CONFIG_VALUE_{index}"] = value
    return environment


def git_bytes(*args, cwd=None, input=None):
    """Run `git` and return its output untouched."""
    command = ["git", *map(str, args)]
    result = subprocess.run(
        command,
        cwd=cwd,
        input=_encoded(input or b""),
        env=git_environment(),
        capture_output=True,
        check=False,
    )
    if result.returncode:
        printed = (result.stderr + result.stdout).decode("utf-8", "replace").strip()
        raise GitError(f"{' '.join(command)} exited with {result.returncode}: {printed}")
    return result.stdout


def git(*args, cwd=None, input=None):
    """Run `git` and return its output as stripped text."""
    return git_bytes(*args, cwd=cwd, input=input).decode("utf-8", "surrogateescape").strip()


def tree_paths(repository, commit):
    """The path of every file in a commit."""
    listing = git_bytes("ls-tree", "-r", "-z", "--name-only", commit, cwd=repository)
    return listing.decode("utf-8", "surrogateescape").split("\0")[:-1]


def bare_repository(path, branch="main", empty=False):
    """Create a bare repository whose one commit holds README.md, or an empty one."""
    path = Path(path)
    git("init", "--bare", "--template=", f"--initial-branch={branch}", path)
    with (path / "config").open("a", encoding="utf-8", newline="\n") as config:
        config.write("[http]\n\treceivepack = true\n[gc]\n\tauto = 0\n")
    if not empty:
        blob = git("hash-object", "-w", "--stdin", cwd=path, input="# Vault\n")
        tree = git("mktree", cwd=path, input=f"100644 blob {blob}\tREADME.md\n")
        commit = git("commit-tree", "-m", "Start the vault", tree, cwd=path)
        git("update-ref", f"refs/heads/{branch}", commit, cwd=path)
    return path


class Person:
    """Someone who works on the vault in a clone of their own."""

    def __init__(self, url, workdir):
        self.workdir = Path(workdir)
        # --no-local: copying the object folder would race with whoever is writing to it.
        git("clone", "--no-local", "--template=", url, self.workdir)
        self.branch = self.git("symbolic-ref", "--short", "HEAD")

    def git(self, *args, input=None):
        return git(*args, cwd=self.workdir, input=input)

    def pull(self):
        """Match the remote's branch, giving up unpushed commits. Return its head, "" if none."""
        self.git("fetch", "--prune", "origin")
        tracking = f"refs/remotes/origin/{self.branch}"
        head = self.git("for-each-ref", "--format=%(objectname)", tracking)
        if head:
            self.git("checkout", "--force", "-B", self.branch, tracking)
        return head

    def head(self):
        return self.pull()

    def read(self, path):
        return git_bytes("cat-file", "blob", f"{self.pull() or 'HEAD'}:{path}", cwd=self.workdir)

    def files(self):
        head = self.pull()
        return tree_paths(self.workdir, head) if head else []

    def commits(self):
        """Every commit that the remote's branch reaches, newest first."""
        head = self.pull()
        return self.git("rev-list", "--date-order", head).split() if head else []

    def commit(self, files, message="Edit by hand", push=True):
        """Commit a mapping of paths to contents, in which None deletes."""
        if push:
            self.pull()
        for path, content in files.items():
            target = self.workdir / path
            if content is None:
                target.unlink()
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(_encoded(content))
        self.git("add", "--all", "--force")
        self.git("commit", "--allow-empty", "--file=-", input=message)
        if push:
            self._push("HEAD")
        return self.git("rev-parse", "HEAD")

    def revert(self, commit):
        self.pull()
        self.git("revert", "--no-edit", commit)
        self._push("HEAD")
        return self.git("rev-parse", "HEAD")

    def force_push(self, commit):
        # The commit may be one that someone else pushed since the last pull.
        self.git("fetch", "origin")
        self._push(f"+{commit}")
        self.pull()

    def _push(self, source):
        self.git("push", "origin", f"{source}:refs/heads/{self.branch}")


def _encoded(content):
    return content.encode("utf-8") if isinstance(content, str) else content

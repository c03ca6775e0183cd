import json

from dulwich.object_store import iter_tree_contents
from dulwich.repo import Repo

from tests.support.client import journal


def succeed(*arguments, **options):
    """What the command prints as JSON, in a process of its own."""
    result = journal(*arguments, "--json", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def notes(home):
    """The notes at the head of a home's embedded vault."""
    with Repo(home / "vault.git") as repository:
        tree = repository[repository.head()].tree
        return {
            entry.path.decode(): repository[entry.sha].data.decode()
            for entry in iter_tree_contents(repository.object_store, tree)
            if not entry.path.startswith(b".") and entry.path not in (b"README.md", b"AGENTS.md")
        }


def commits(home):
    with Repo(home / "vault.git") as repository:
        return [entry.commit.id.decode() for entry in repository.get_walker()]

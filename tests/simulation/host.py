"""The truth: a Git host's one branch, kept with dulwich and none of the product's code."""

from dataclasses import dataclass

from dulwich.index import commit_tree
from dulwich.object_store import MemoryObjectStore, iter_tree_contents
from dulwich.objects import Blob, Commit, ShaFile

from tests.simulation.model import note

ACTIONS = ["push", "push", "revert", "merge", "rewind", "rewrite", "tidy"]


@dataclass(frozen=True)
class Version:
    files: dict[str, bytes]
    parents: tuple[str, ...]
    ancestors: frozenset[str]
    """Itself included."""
    objects: tuple


class Host:
    def __init__(self, clock):
        self.clock = clock
        self.versions = {}
        self.objects = MemoryObjectStore()
        notes = {f"{name}.md": note(name) for name in ("b", "c", "rules")}
        notes["a.md"] = note("a", "\r\n")
        self.head = self.make({path: text.encode() for path, text in notes.items()})
        """None while the repository is empty."""
        self.recent = [self.head]
        """What a lagging fetch may show: the heads since the last force-push."""
        self.rewrites = 0

    def make(self, files, *parents):
        store = MemoryObjectStore()
        blobs = {path: Blob.from_string(content) for path, content in files.items()}
        commit = Commit()
        commit.tree = commit_tree(store, [(p.encode(), b.id, 0o100644) for p, b in blobs.items()])
        commit.parents = [parent.encode() for parent in parents]
        commit.author = commit.committer = b"Host <host@localhost>"
        commit.author_time = commit.commit_time = int(self.clock.now().timestamp())
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = b"Commit %d" % len(self.versions)
        return self._keep(commit, files, (*blobs.values(), *(store[tree] for tree in store)))

    def receive(self, head, objects):
        """Takes a push's objects, as (type, bytes). Returns the commits that are new to it."""
        for kind, data in objects:
            self.objects.add_object(ShaFile.from_raw_string(kind, data))
        known = len(self.versions)
        self._unpack(head)
        return list(self.versions)[known:]

    def _unpack(self, name):
        if name in self.versions:
            return
        commit = self.objects[name.encode()]
        for parent in commit.parents:
            self._unpack(parent.decode())
        entries = iter_tree_contents(self.objects, commit.tree, include_trees=True)
        held = {entry.path.decode(): self.objects[entry.sha] for entry in entries}
        files = {path: item.data for path, item in held.items() if isinstance(item, Blob)}
        self._keep(commit, files, held.values())

    def _keep(self, commit, files, contents):
        name, parents = commit.id.decode(), tuple(parent.decode() for parent in commit.parents)
        ancestors = frozenset([name]).union(*(self.versions[p].ancestors for p in parents))
        objects = (commit, *contents)
        for item in objects:
            self.objects.add_object(item)
        self.versions[name] = Version(files, parents, ancestors, objects)
        return name

    def move(self, head):
        if self.head and self.head not in self.versions[head].ancestors:
            self.rewrites += 1
            self.recent = []
        self.head = head
        self.recent.append(head)

    def empty(self):
        """The repository is deleted and made again."""
        self.head, self.recent = None, [None]

    def commit(self, changes):
        files = self.versions[self.head].files | changes
        self.move(self.make({p: data for p, data in files.items() if data is not None}, self.head))
        return self.head

    def force_push(self, commit, and_commit):
        self.move(commit)
        if and_commit:
            self.commit({"b.md": note(f"rewritten {len(self.versions)}").encode()})

    def history(self, head=None):
        """Oldest first."""
        return [
            name for name in self.versions if name in self.versions[head or self.head].ancestors
        ]

    def person_acts(self, rng):
        """Returns what was done."""
        files, other = self.versions[self.head].files, rng.choice(self.history())
        old = self.versions[other]
        action = rng.choice(ACTIONS)
        if action == "revert" and old.parents:
            before = self.versions[old.parents[0]].files
            changed = {p for p in {*before, *old.files} if before.get(p) != old.files.get(p)}
            self.commit({path: before.get(path) for path in sorted(changed)})
        elif action == "merge":
            # As `git pull` makes it: the branch's commits end up on the second parent.
            extra = {f"side {len(self.versions)}.md": note("side").encode()}
            side = self.make(old.files | extra, other)
            self.move(self.make(files | extra, side, self.head))
        elif action in ("rewind", "rewrite"):
            self.force_push(other, and_commit=action == "rewrite")
        elif action == "tidy":
            self.commit({path: None for path in files if path.startswith(".journal/")})
        else:
            self.commit({"b.md": files.get("b.md", note("b").encode()) + b"by hand\n"})
        return action

"""The truth: a Git host's one branch, kept with dulwich and none of the product's code."""

from dataclasses import dataclass

from dulwich.index import commit_tree
from dulwich.object_store import MemoryObjectStore
from dulwich.objects import Blob, Commit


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
        self.head = self.make({"a.md": b"a\r\n", "b.md": b"b\n", "rules.md": b"rules\n"})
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
        name = commit.id.decode()
        ancestors = frozenset([name]).union(*(self.versions[p].ancestors for p in parents))
        objects = (commit, *blobs.values(), *(store[tree] for tree in store))
        self.versions[name] = Version(files, parents, ancestors, objects)
        return name

    def move(self, head):
        if self.head not in self.versions[head].ancestors:
            self.rewrites += 1
            self.recent = []
        self.head = head
        self.recent.append(head)

    def commit(self, changes):
        files = self.versions[self.head].files | changes
        self.move(self.make({p: data for p, data in files.items() if data is not None}, self.head))
        return self.head

    def history(self, head=None):
        """Oldest first."""
        return [
            name for name in self.versions if name in self.versions[head or self.head].ancestors
        ]

    def person_acts(self, rng):
        """Returns what was done."""
        files, other = self.versions[self.head].files, rng.choice(self.history())
        old = self.versions[other]
        action = rng.choice(["push", "push", "revert", "merge", "rewind", "rewrite"])
        if action == "revert" and old.parents:
            before = self.versions[old.parents[0]].files
            changed = {p for p in {*before, *old.files} if before.get(p) != old.files.get(p)}
            self.commit({path: before.get(path) for path in sorted(changed)})
        elif action == "merge":
            # As `git pull` makes it: the branch's commits end up on the second parent.
            extra = {f"side {len(self.versions)}.md": b"side\n"}
            side = self.make(old.files | extra, other)
            self.move(self.make(files | extra, side, self.head))
        elif action in ("rewind", "rewrite"):
            self.move(other)
            if action == "rewrite":
                self.commit({"b.md": b"rewritten %d\n" % len(self.versions)})
        else:
            self.commit({"b.md": files["b.md"] + b"by hand\n"})
        return action

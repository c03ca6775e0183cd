"""What the projector needs of a remote."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from journal.errors import VaultError
from journal.events import Answer
from journal.text import one_line
from projector.git.objects import Object, make_blob, make_commit, make_tree
from projector.git.pack_file import PackEntry
from projector.git.packer import Packer
from projector.git.store import Store
from projector.git.trees import Trees, rewrite

Tokens = Callable[[Literal["read", "write"], str], str | None]
"""Gives the token for an access to a URL. Asked each time, so a renewed token takes effect."""


Visibility = Literal["public", "internal", "private", "not public"]
"""Without a token, only whether it is public can be told."""

MOVED = "repository_moved"
PUBLIC = "public_repository"


def public_warning(name: str) -> str:
    return (
        f"{name} is public, so anyone could read your notes. Make it private. To publish them on "
        "purpose, its owner gives --allow-public to `journal init`, `restore` or `replay`."
    )


def quote(said: object) -> str:
    """What a server or library said, fit for a message. There is room for a link."""
    return one_line(str(said) or type(said).__name__, 900).rstrip(".")


def sso_advice(said: str, link: str = "") -> str:
    """Empty unless an organisation's single sign-on is the cause of a refusal."""
    if not link and not re.search(r"\b(SAML|SSO)\b", said):
        return ""
    where = f"at {link}" if link else "with Configure SSO in GitHub's settings"
    return f"Authorise the token or key for the organisation {where} and try again."


class Unreachable(VaultError):
    """A fetch failed. `lasting` failures, such as a refused token, are not worth retrying."""

    def __init__(self, message: str, code: str = "unreachable", lasting: bool = False) -> None:
        super().__init__(code, message)
        self.lasting = lasting


class Declined(Unreachable):
    """The server turned a request away before looking at it."""

    def __init__(self, message: str, code: str, retry_at: datetime | None = None) -> None:
        super().__init__(message, code, lasting=True)
        self.retry_at = retry_at


@dataclass(frozen=True)
class Draft:
    """A commit to be made: whole contents by path, None to delete."""

    base: str | None
    subject: str
    body: str
    files: Mapping[str, bytes | None]
    time: datetime

    def build(self, trees: Trees, base_tree: str | None) -> list[Object]:
        """The new objects. The last is the commit and the one before it its tree."""
        blobs = {path: make_blob(data) for path, data in self.files.items() if data is not None}
        made = list(blobs.values())
        changes = {path: blobs[path].id if path in blobs else None for path in self.files}
        if rewrite(trees, base_tree, changes, made) is None:
            made.append(make_tree({}))
        message = f"{self.subject}\n\n{self.body}".rstrip()
        made.append(make_commit(made[-1].id, self.base, message, self.time))
        return list({item.id: item for item in made}.values())


@dataclass(frozen=True)
class Cargo:
    """The objects of a push, read one at a time so that a whole history fits in memory."""

    count: int
    entries: Callable[[], Iterable[PackEntry]]
    """Every delta's base is among them."""

    @classmethod
    def of(cls, objects: Sequence[Object]) -> "Cargo":
        by_id = {item.id: item for item in objects}
        return cls(len(by_id), lambda: map(Packer().entry, by_id.values()))


class Remote(ABC):
    """Timeouts are seconds of silence. Writes never raise for the network: they give an Answer."""

    name: str
    """Describes the remote to the user. It never includes a secret."""
    pace: Sequence[tuple[int, float]] = ()
    """How many writes the host allows in how many seconds."""
    pushes_a_minute: int | None = None
    """How often the host wants bulk work to move a branch, at most."""
    push_limit: int | None = None
    """The bytes after which a history is continued in another push."""

    @abstractmethod
    def fetch(
        self, branch: str | None, store: Store, known: Sequence[str], patience: float
    ) -> tuple[str, str | None]:
        """Brings a branch's history into `store`, which has all that `known` reaches.

        Returns the branch, the default one for None, and its head, None if it does not exist.
        Raises Unreachable.
        """

    @abstractmethod
    def push(self, branch: str, old: str | None, new: str, cargo: Cargo, patience: float) -> Answer:
        """Moves the branch to `new`, a descendant of `old`, only if it stands at exactly `old`."""

    def write(self, branch: str, draft: Draft, store: Store, patience: float) -> Answer:
        """Commits `draft` only if the branch stands at exactly its base, which `store` has."""
        objects = draft.build(store.tree, store.commit(draft.base).tree if draft.base else None)
        return self.push(branch, draft.base, objects[-1].id, Cargo.of(objects), patience)

    def commit_url(self, commit: str) -> str | None:
        return None

    def visibility(self, patience: float) -> Visibility | None:
        """None where that cannot be told. Raises Unreachable."""
        return None

    def held_back(self, patience: float) -> Answer | None:
        """What anything that was sent now would get, because the repository may be public."""
        return None

    def is_public(self, patience: float) -> bool | None:
        visibility = self.visibility(patience)
        return None if visibility is None else visibility == "public"

    def token_expiry(self, patience: float) -> datetime | None:
        """None if the host names no such time. Raises Unreachable."""
        return None

    def is_renamed(self, patience: float) -> bool:
        """Whether the host still answers for this name, but knows the repository by another."""
        return False

    def limited_until(self) -> datetime | None:
        """The end of a rate limit on writes that any process of this home was told of."""
        return None

    @abstractmethod
    def close(self) -> None: ...


def default_branch(named: str | None, branches: Sequence[str]) -> str:
    """The branch that HEAD names, unless that does not exist and another is the obvious one."""
    if named and (named in branches or not branches):
        return named
    if len(branches) == 1:
        return branches[0]
    return "master" if "master" in branches and "main" not in branches else "main"

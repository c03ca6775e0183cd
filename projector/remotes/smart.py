"""A Git server, spoken to in Git's own protocol over some transport."""

import re
import zlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager

from dulwich.client import GitClient
from dulwich.errors import GitProtocolError, SendPackError
from dulwich.object_store import ObjectStoreGraphWalker
from dulwich.objects import ObjectID
from dulwich.pack import UnpackedObject
from dulwich.refs import Ref

from journal.errors import file_error
from journal.events import STALE_HEAD, Acknowledged, Answer, Refused, Unanswered, Unsent
from projector.git.arriving_pack import ArrivingPack
from projector.git.overrides import allow_unicode_from_servers
from projector.git.pack_file import PackEntry
from projector.git.store import Store
from projector.remotes.remote import Cargo, Declined, Remote, Unreachable, default_branch, quote

_HEADS = b"refs/heads/"
# What dulwich raises for a reply that is cut short or is not Git's.
_GARBLED = (
    GitProtocolError,
    SendPackError,
    zlib.error,
    ValueError,
    AssertionError,
    NotImplementedError,
)
_LOST_RACE = re.compile(
    r"failed to (update|lock)|cannot lock|.*\bbut expected|incorrect old value|fetch first"
    r"|stale info|non-fast-forward|(ref\w* )?already exists"
)
# A host that keeps replicas also sends `ng` when its own parts fail, perhaps after the update.
_SERVER_FAULT = re.compile(r"(failure|failed|error)$|.*(internal|timed? ?out|unavailable)", re.I)
_PROGRESS = re.compile(r"[A-Z][a-z ]+: +[0-9]+% \(")
_MAX_SIDE_BAND = 16_000


class _HeadMoved(Exception):
    pass


class SmartRemote(Remote):
    # GitHub refuses a push of 2 GB. Well below that, a broken connection costs less.
    push_limit = 500 << 20

    @abstractmethod
    def connect(
        self, writing: bool, patience: float
    ) -> AbstractContextManager[tuple[GitClient, str]]:
        """A client and the path to give it. Transport failures are raised as Unreachable."""

    def fetch(
        self, branch: str | None, store: Store, known: Sequence[str], patience: float
    ) -> tuple[str, str | None]:
        advertised: dict[str, str] = {}

        def wanted(refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
            advertised.update(_branches(refs))
            # The server's default branch is not known until after the refs to fetch are chosen.
            heads = {head for name, head in advertised.items() if branch in (None, name)}
            return [ObjectID(head.encode()) for head in sorted(heads) if not store.has(head)]

        def download(file: ArrivingPack) -> None:
            nonlocal branch
            # Offering only the heads spares a walk through history. Version 0 of the protocol
            # takes one request fewer than version 2.
            walker = ObjectStoreGraphWalker([ObjectID(c.encode()) for c in known], lambda _: [])
            with self.connect(False, patience) as (client, path):
                result = client.fetch_pack(path, wanted, walker, file.write, protocol_version=0)
            named = result.symrefs.get(Ref(b"HEAD"), b"").removeprefix(_HEADS).decode()
            branch = branch or default_branch(named, list(advertised))

        try:
            store.receive(download)
        except _GARBLED as error:
            raise Unreachable(self._garbled(error)) from error
        except OSError as error:
            raise Unreachable(file_error(error).message) from error
        assert branch is not None
        head = advertised.get(branch)
        if head and not store.has(head):
            raise Unreachable(f"{self.name} did not send the commit {head}. Try again.")
        return branch, head

    def push(self, branch: str, old: str | None, new: str, cargo: Cargo, patience: float) -> Answer:
        ref = Ref(_HEADS + branch.encode())
        sending, side_band = False, bytearray()

        def hear(words: bytes) -> None:
            side_band.extend(words)
            del side_band[:-_MAX_SIDE_BAND]

        def reported(report: str) -> Answer:
            lines = side_band.decode(errors="replace").splitlines()
            reasons = (line for line in lines if not _PROGRESS.match(line))
            return _classify(report, self.quote(" ".join([f"{report}.", *reasons])))

        def update(refs: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            nonlocal sending
            # dulwich would force the push. The server compares again, with the value checked here.
            if _branches(refs).get(branch) != old:
                raise _HeadMoved
            sending = True
            return {ref: ObjectID(new.encode())}

        def pack(
            *_: object, ofs_delta: bool = False, **__: object
        ) -> tuple[int, Iterator[UnpackedObject]]:
            return cargo.count, (_unpacked(entry, ofs_delta) for entry in cargo.entries())

        allow_unicode_from_servers()
        try:
            with self.connect(True, patience) as (client, path):
                statuses = client.send_pack(path.encode(), update, pack, hear).ref_status or {}
        except _HeadMoved:
            return Refused(cause=STALE_HEAD, detail="The branch has moved.")
        except Declined as error:
            return Refused(cause=error.code, detail=error.message, retry_at=error.retry_at)
        except (Unreachable, OSError, *_GARBLED) as error:
            if isinstance(error, SendPackError) and error.args[0].startswith(b"unpack "):
                return reported(error.args[0].decode(errors="replace"))
            detail = error.message if isinstance(error, Unreachable) else self._garbled(error)
            return Unanswered(detail=detail) if sending else Unsent(detail=detail)
        if ref not in statuses:
            return Unanswered(detail=f"{self.name} did not report on the push.")
        return Acknowledged(commit=new) if statuses[ref] is None else reported(str(statuses[ref]))

    def quote(self, said: object) -> str:
        return quote(said)

    def _garbled(self, error: Exception) -> str:
        return f"The exchange with {self.name} broke off: {self.quote(error)}."


def _unpacked(entry: PackEntry, by_offset: bool) -> UnpackedObject:
    """dulwich names a base by its offset whenever it was told the base's ID."""
    return UnpackedObject(
        entry.kind,
        sha=entry.id if by_offset else bytes(20),
        delta_base=entry.base,
        decomp_chunks=[zlib.decompress(entry.compressed)],
    )


def _branches(refs: Mapping[Ref, ObjectID]) -> dict[str, str]:
    return {
        ref.removeprefix(_HEADS).decode(errors="replace"): head.decode()
        for ref, head in refs.items()
        if ref.startswith(_HEADS)
    }


def _classify(report: str, said: str) -> Answer:
    """Git reports `ng` or a failed unpacking only for a ref that it has left as it was."""
    detail = f"The server said: {said}."
    if _LOST_RACE.match(report):
        return Refused(cause=STALE_HEAD, detail=detail)
    if _SERVER_FAULT.match(report):
        return Unanswered(detail=detail)
    if "checked out" in report:
        return Refused(cause="not_bare", detail=f"{detail} Use a bare repository as the remote.")
    return Refused(cause="push_declined", detail=f"{detail} Check its hooks and branch rules.")

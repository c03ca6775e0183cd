"""Checks the journal, the cache, the receipts, history and a local remote against one another."""

from contextlib import closing

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import one_line
from journal.upkeep import check_integrity
from projector.index.index import Index
from projector.launch import Launch
from projector.mirror.history import touches_of
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Landing
from projector.mirror.snapshot import Snapshot
from projector.plumbing.progress import Progress, batches, silent, tracked
from projector.recovery.intake import first_landings
from projector.recovery.mend import damage_of
from projector.recovery.scratch import scratch
from projector.status.checker import Checker, Fetch
from projector.status.evidence import holds_blobs

_LOOK_AT_IT = (
    "See what it changed with `journal diff`, and correct the notes with a new write if need be."
)


class Fault(Frozen):
    code: str
    subject: str
    """A request ID, a commit or a file."""
    cure: str


class Unsettled(Frozen):
    request_id: str
    code: str | None


class Outside(Frozen):
    commit: str
    author: str
    reason: str


class Verification(Frozen):
    vault: str
    head: str | None = None
    unreachable: str | None = None
    """Why history was not checked."""
    requests: int = 0
    receipts: int = 0
    not_in_journal: int = 0
    """Receipts of other machines' writes."""
    faults: tuple[Fault, ...] = ()
    unsettled: tuple[Unsettled, ...] = ()
    outside: tuple[Outside, ...] = ()
    """Commits that hold no receipt."""


def verify(launch: Launch, progress: Progress = silent) -> Verification:
    journal, mirror = launch.journal, launch.mirror
    vault = mirror.remote.name
    try:
        requests = check_integrity(journal)
    except VaultError as error:
        if error.code != "journal_corrupt":
            raise
        fault = Fault(code=error.code, subject=str(journal.path), cure=error.message)
        return Verification(vault=vault, faults=(fault,))
    store = mirror.open()[0]
    found: list[Fault] = []
    with damage_of(launch, launch, progress) as damage:
        if damage:
            path = str(damage.remote.path)
            found.append(Fault(code="repository_damaged", subject=path, cure=damage.cure))
    if files := store.damaged_files():
        cure = f"It does not match its checksum. {store.cure}"
        faults = [Fault(code="repository_damaged", subject=str(f), cure=cure) for f in files]
        return Verification(vault=vault, requests=requests, faults=(*found, *faults))
    found += _check_indexes(mirror)
    with journal.reading() as transaction:
        request_ids = transaction.request_ids()
    checker = Checker(launch)
    fetch = checker.fetch()
    if fetch.failure:
        # A repository that has lost all its objects looks like none, and has its fault already.
        lost = fetch.failure.code in ("vault_lost", "repository_not_found") and not damage
        cure = "It cannot be found. If it is gone, `journal replay` brings it back."
        faults = [Fault(code=fetch.failure.code, subject=vault, cure=cure)] if lost else []
        return Verification(
            vault=vault,
            unreachable=fetch.failure.message,
            requests=requests,
            faults=(*found, *faults),
        )

    faults, unsettled = _check_outcomes(checker, request_ids, fetch, progress)
    if fetch.head is None:
        cure = "Bring it back with `journal replay`, or start it with `journal init`."
        faults.append(Fault(code="branch_not_found", subject=vault, cure=cure))
    landings = first_landings(mirror, fetch.head) if fetch.head else []
    known, not_in_journal = set(request_ids), 0
    for landing in tracked(progress, "Checking receipts", landings):
        commit, _, receipt, too_new = landing
        if too_new:
            faults.append(Fault(code=too_new.code, subject=commit, cure=too_new.message))
            continue
        not_in_journal += bool(receipt and receipt.request_id not in known)
        problem = _receipt_fault(mirror, landing)
        if problem and not (receipt and journal.state(receipt.request_id).purged):
            faults.append(Fault(code="altered", subject=commit, cure=f"{problem} {_LOOK_AT_IT}"))
    journaled = {landing.commit for landing in landings}
    commits = mirror.history.commits(fetch.head) if fetch.head else ()
    others = (mirror.store.commit(commit) for commit in commits if commit not in journaled)
    return Verification(
        vault=vault,
        head=fetch.head,
        requests=requests,
        receipts=len(landings),
        not_in_journal=not_in_journal,
        faults=(*found, *faults),
        unsettled=tuple(unsettled),
        outside=tuple(
            Outside(commit=c.id, author=one_line(c.author, 60), reason=one_line(c.message, 80))
            for c in others
            if c.parents or any(touches_of(mirror.store, c))  # The vault's own start is no edit.
        ),
    )


def _check_indexes(mirror: Mirror) -> list[Fault]:
    """Builds each index anew and compares, since SQLite does not notice a changed value."""
    with scratch(mirror) as folder, closing(Index(mirror.folder, mirror.store)) as index:
        damaged = [mirror.history.path] if mirror.history.repair(folder) else []
        head = mirror.head()
        if head and index.path.exists() and index.repair(Snapshot(mirror.store, head), folder):
            damaged.append(index.path)
    cure = "It was damaged, and is rebuilt from the mirror. Nothing is lost; check the disk."
    return [Fault(code="index_damaged", subject=str(path), cure=cure) for path in damaged]


def _check_outcomes(
    checker: Checker, request_ids: list[str], fetch: Fetch, progress: Progress
) -> tuple[list[Fault], list[Unsettled]]:
    faults, unsettled = [], []
    for batch in batches(progress, "Checking requests", request_ids):
        for verdict in checker.check_all(batch, fetch):
            request_id, code = verdict.state.request_id, verdict.code
            if failure := verdict.evidence.failure:
                if failure.code != "receipt_too_new":
                    raise failure
                faults.append(Fault(code=failure.code, subject=request_id, cure=failure.message))
            elif verdict.dismissed:
                continue
            elif code == "missing_from_history":
                cure = (
                    "It was saved and history no longer has it. `journal replay` brings it back or "
                    "says why it cannot. If it was removed on purpose, add --skip ID --remember."
                )
                faults.append(Fault(code=code, subject=request_id, cure=cure))
            elif code == "altered":
                cure = f"Commit {verdict.commit} is not what was sent. {_LOOK_AT_IT}"
                faults.append(Fault(code=code, subject=request_id, cure=cure))
            elif not verdict.settled:
                unsettled.append(Unsettled(request_id=request_id, code=code))
    return faults, unsettled


def _receipt_fault(mirror: Mirror, landing: Landing) -> str | None:
    receipt = landing.receipt
    if receipt is None:
        return f"Its receipt {landing.path} is unreadable."
    if not holds_blobs(mirror, landing.commit, receipt):
        return "It does not hold the contents that its receipt names."
    commit = mirror.store.commit(landing.commit)
    # A replayed or rebased commit stands on another parent, where other blobs came before.
    if commit.parents == (receipt.base_commit,) and not receipt.replay_of:
        changed = {t[1:] for t in touches_of(mirror.store, commit) if t.path != landing.path}
        notes = (file for file in receipt.files if file.path.endswith(".md"))
        if changed != {(file.path, file.before, file.after) for file in notes}:
            return "It changes other notes than its receipt names."
    return None

"""Takes a request or a commit off the list of what needs the owner. Nothing else changes."""

from journal.errors import VaultError
from journal.events import Dismissed
from journal.request import REQUEST_ID
from journal.text import one_line
from projector.corrections.retry import known_request, not_unsaved
from projector.launch import Launch
from projector.mirror.revisions import NamesNothing, find_commit
from projector.status.carries import carry_group
from projector.status.checker import Checker
from projector.status.erasures import erased_notes
from projector.status.reviewed import remember


def dismiss(launch: Launch, name: str) -> None:
    # The fetch comes first, since it may show that the request's branch is this one.
    verdict = Checker(launch).check(name) if REQUEST_ID.fullmatch(name) else None
    if not verdict or not verdict.state.request or not launch.shows(verdict.state):
        _dismiss_commit(launch, _commit(launch, name))
        return
    if verdict.status == "committed" and erased_notes(launch.mirror, verdict.commit or ""):
        _dismiss_commit(launch, verdict.commit or "")
        return
    with launch.journal.deciding() as transaction:
        state = known_request(transaction.state(name))
        if not verdict.failed:
            raise not_unsaved(verdict, "it cannot be dismissed")
        if not state.dismissed or carry_group(transaction, state).untold:
            transaction.record(state, Dismissed())


def _commit(launch: Launch, name: str) -> str:
    try:
        return find_commit(launch.mirror, name, dates=False)
    except NamesNothing:
        raise VaultError(
            "request_not_found",
            f"{one_line(name, 130)} names no request of this journal and no commit. "
            "`journal review` lists what can be dismissed.",
        ) from None


def _dismiss_commit(launch: Launch, commit: str) -> None:
    remember(launch, lambda old: old.model_copy(update={"dismissed": (*{*old.dismissed, commit},)}))

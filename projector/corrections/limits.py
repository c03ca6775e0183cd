"""Saves the limits that the vault holds."""

from journal.errors import VaultError
from journal.paths import LIMITS_FILE
from journal.request import Attach
from projector.corrections.proposal import Proposal, Submitter
from projector.launch import Launch
from projector.mirror.limits import Limits, limits_content, with_limits


def save_limits(launch: Launch, limits: Limits, reset: bool, client: str) -> bool:
    """Adds to the vault's limits, or with `reset` replaces them. False if nothing changed."""

    def propose(proposal: Proposal) -> None:
        held = limits_content(launch.mirror.store, proposal.head)
        content = with_limits(None if reset else held, limits)
        if content != (with_limits(None, Limits()) if held is None else held):
            # The reason names no glob, since every launch can read it.
            proposal.reason = "Set the vault's limits"
            proposal.add(Attach.of(LIMITS_FILE, content))

    # With nothing to save, a read-only launch is no fault.
    if not Submitter(launch, apply=False, client=client).submit("init", propose).proposal.changes:
        return False
    submitted = Submitter(launch, apply=True, client=client).submit("init", propose)
    submitted.raise_if_failed()
    if submitted.outcome and submitted.outcome.status == "undetermined":
        raise VaultError("in_doubt", submitted.outcome.message)
    return submitted.outcome is not None

"""The simulation must find each of these faults when it is put into the product."""

from dataclasses import replace
from functools import reduce

import pytest

from journal import erasure, store
from journal.events import Refused, Unanswered
from journal.permissions import Permissions
from journal.request import Replace
from journal.state import State, advance
from projector.corrections import retry
from projector.corrections.proposal import Proposal
from projector.markdown import edits
from projector.mirror.history import History
from projector.plumbing import files
from projector.status import carries, evidence, overview
from projector.status import checker as status
from projector.status.carries import CarryGroup
from projector.status.reconcile import Case, last_known
from projector.transfer.scan import blob_of_file
from projector.transfer.swaps import Swaps
from projector.write import writer
from tests.simulation import host, oracle, remote, run, steps, world
from tests.simulation.oracle import Violation
from tests.simulation.remote import FaultyRemote
from tests.simulation.run import run_histories


def skip_the_receipt_lookup(patch):
    patch.setattr(History, "touches", lambda *_: [])


def drop_the_compare_and_swap(patch):
    write = FaultyRemote.write

    def on_any_head(self, branch, draft, *rest):
        return write(self, branch, replace(draft, base=self.world.host.head), *rest)

    patch.setattr(FaultyRemote, "write", on_any_head)


def check_only(patch, words):
    """For a fault that breaks other guarantees first."""
    require = oracle.require
    patch.setattr(
        oracle, "require", lambda holds, n, what: require(holds or words not in what, n, what)
    )


def land_duplicates(patch):
    check_only(patch, "landed twice")
    skip_the_receipt_lookup(patch)


def forget_earlier_successors(patch):
    check_only(patch, "carried changes")
    patch.setattr(CarryGroup, "live", None)


def carry_in_turn(world, machine):
    world.drain()
    for step in (steps.new_write, steps.new_write, steps.carry, steps.carry):
        step(world, machine)
        if step is not steps.new_write or len(world.tasks) == 2:
            world.drain()


def read_a_timeout_as_a_refusal(patch):
    write = FaultyRemote.write

    def refused(*sent):
        answer = write(*sent)
        return Refused(cause="timeout", detail="") if isinstance(answer, Unanswered) else answer

    patch.setattr(FaultyRemote, "write", refused)


def misreport(case, said):
    def fault(patch):
        reconcile = status.reconcile

        def wrong(*facts):
            verdict = reconcile(*facts)
            return replace(verdict, status=said) if verdict.case is case else verdict

        patch.setattr(status, "reconcile", wrong)

    return fault


def send_unjournaled(patch):
    write = FaultyRemote.write
    patch.setattr(FaultyRemote, "write", lambda *sent: write(*sent) and write(*sent))


def leave_out_the_receipt(patch):
    draft_of = writer.draft_of

    def bare(receipt, *rest):
        draft = draft_of(receipt, *rest)
        return replace(draft, files={p: c for p, c in draft.files.items() if p != receipt.path})

    patch.setattr(writer, "draft_of", bare)


def ignore_permissions(patch):
    patch.setattr(Permissions, "check_paths", lambda *_: None)


def rewrite_line_endings(patch):
    patch.setattr(edits, "append", lambda text, content, _: text.replace("\r", "") + content)


def mix_up_two_spellings(patch):
    """As the first release did: all of an ID's events are taken for one request's."""

    def fold(request_id, entries, digest=None):
        state = reduce(advance, entries, State(request_id, digest=digest))
        same = digest in (None, state.digest)
        return state if same else State(request_id, digest=digest, outranked=True)

    check_only(patch, "what this call asked for")
    patch.setattr(store, "fold", fold)
    patch.setattr(status.Checker, "may_miss_events", lambda _: False)


def list_only_what_the_journal_doubts(patch):
    """As the first release did: a write that was once seen is not looked for again."""

    def needing_check(journal, *_):
        with journal.reading() as transaction:
            return [s.request_id for s in transaction.states() if not last_known(s).settled]

    patch.setattr(overview, "needing_check", needing_check)


def judge_reverted_by_the_receipt(patch):
    """As the first release did."""
    patch.setattr(
        evidence, "is_reverted", lambda mirror, head, receipt: not mirror.blob(head, receipt.path)
    )


def _empty_the_notes(patch):
    request = Proposal.request

    def emptying(proposal):
        proposal.changes = [Replace(path=c.path, content="\n") for c in proposal.changes]
        return request(proposal)

    patch.setattr(Proposal, "request", emptying)


def undo_too_much(patch):
    _empty_the_notes(patch)


def check_in_over_the_vault(patch):
    _empty_the_notes(patch)


def replace_what_the_editor_saved(patch):
    """As the second release did: a file was checked, and then replaced whatever it held by then."""
    perform = Swaps.perform

    def replacing(swaps, swap):
        if not (swap.old and swap.new) or blob_of_file(file := swaps._root / swap.name) != swap.old:
            return perform(swaps, swap)
        return files.rename(swaps._draft(swap), file)

    patch.setattr(Swaps, "perform", replacing)


def purge_in_name_only(patch):
    patch.setattr(erasure, "_rewrite", lambda t, state, event, **_: t.record(state, event))


def doubt_what_was_concluded(patch):
    """As the second release did: to the journal alone, an unanswered attempt may always land."""
    patch.setattr(
        carries,
        "last_known",
        lambda state: last_known(replace(state, concluded=None) if state.in_doubt else state),
    )


def trust_the_clock(patch):
    """As the second release did: a head dated after the request is no ancestor of its base."""
    patch.setattr(
        evidence, "_is_not_behind", lambda m, head, state, _: m.store.commit(head).time > state.time
    )


def order_by_the_clock(patch):
    """As the second release did."""
    wanted = retry._wanted
    patch.setattr(retry, "_wanted", lambda *a: sorted(wanted(*a), key=lambda s: s.time))


def only(step):
    return WRITES | {(steps, "STEPS"): {step: 1, steps.new_write: 1}, (world, "FAULT_RATES"): [0]}


# To find a fault soon, its histories are short and keep to the steps and faults that show it.
WRITES = {
    (run, "STEP_COUNT"): 3,
    (steps, "STEPS"): {steps.new_write: 3, steps.resend: 2, steps.ask_status: 1},
    (world, "FAULT_RATES"): [0.6],
}
PEOPLE = WRITES | {(steps, "STEPS"): {steps.new_write: 1, steps.person_acts: 1}}
REUSE = WRITES | {(steps, "STEPS"): {steps.reuse_an_id: 1}}
OFFLINE = WRITES | {(world, "FAULT_RATES"): [0.9], (remote, "FETCH_FAULTS"): ["unreachable"]}

FAULTS = [
    (send_unjournaled, "1", WRITES),
    (leave_out_the_receipt, "2", WRITES),
    (land_duplicates, "3", REUSE),
    (
        forget_earlier_successors,
        "3",
        WRITES | {(steps, "STEPS"): {carry_in_turn: 1}, (world, "FAULT_RATES"): [0]},
    ),
    (ignore_permissions, "7", WRITES),
    (rewrite_line_endings, "8", WRITES),
    (misreport(Case.PENDING, "not_found"), "5", OFFLINE),
    (misreport(Case.MISSING, "conflict"), "5", PEOPLE | {(host, "ACTIONS"): ["rewrite"]}),
    (skip_the_receipt_lookup, "6", WRITES),
    (drop_the_compare_and_swap, "4", WRITES),
    (read_a_timeout_as_a_refusal, "5", WRITES | {(remote, "WRITE_FAULTS"): ["late"]}),
    (
        misreport(Case.UNVERIFIED, "committed"),
        "5",
        WRITES
        | {(remote, "WRITE_FAULTS"): ["duplicate"], (remote, "FETCH_FAULTS"): ["unreachable"]},
    ),
    (mix_up_two_spellings, "5: the commit does not hold", REUSE | {(world, "MACHINES"): ["desk"]}),
    (
        list_only_what_the_journal_doubts,
        "of the overview",
        PEOPLE | {(host, "ACTIONS"): ["rewrite"]},
    ),
    (judge_reverted_by_the_receipt, "of reverted", PEOPLE | {(host, "ACTIONS"): ["tidy"]}),
    (undo_too_much, "of undo", only(steps.undo)),
    (check_in_over_the_vault, "of checkin", only(steps.check_in)),
    pytest.param(
        replace_what_the_editor_saved,
        "of sync: the editor",
        only(steps.sync),
        marks=pytest.mark.slow,
    ),
    (doubt_what_was_concluded, "of arriving", only(steps.outage)),
    (trust_the_clock, "5: it landed after", only(steps.lose_the_cache_in_doubt)),
    (order_by_the_clock, "of order", only(steps.outage)),
    (purge_in_name_only, "of purge", only(steps.force_push_and_purge)),
]


@pytest.mark.parametrize(("fault", "guarantee", "focus"), FAULTS)
@pytest.mark.sampled
def test_the_oracle_catches_it_and_prints_the_seed(monkeypatch, fault, guarantee, focus):
    for (module, name), value in focus.items():
        monkeypatch.setattr(module, name, value)
    fault(monkeypatch)
    with pytest.raises(Violation, match=f"guarantee {guarantee}") as caught:
        run_histories(range(300))
    assert "--first" in caught.value.__notes__[-1]

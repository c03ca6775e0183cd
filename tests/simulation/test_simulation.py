from dataclasses import replace

import pytest

from journal.events import Refused, Unanswered
from journal.permissions import Permissions
from projector.mirror.history import History
from projector.notes import edits
from projector.status import checker as status
from projector.status.reconcile import Case
from projector.write import writer
from tests.simulation import oracle
from tests.simulation.oracle import Violation
from tests.simulation.run import run_histories
from tests.simulation.world import WRITE_FAULTS, FaultyRemote


def test_a_seed_gives_the_same_history_every_time():
    assert run_histories(range(10)) == run_histories(range(10))


@pytest.mark.slow
def test_the_guarantees_hold_through_every_fault_and_status():
    seen = run_histories(range(500))
    faults = [*WRITE_FAULTS, "lag", "unreachable", "crash", "landed late"]
    people = ["push", "revert", "merge", "rewind", "rewrite"]
    statuses = [
        *(f"committed {code}" for code in (None, "reverted", "not_rechecked")),
        *(
            f"undetermined {code}"
            for code in ("missing_from_history", "unverified", "in_doubt", "pending")
        ),
        *(f"rejected {code}" for code in ("id_reused", "unauthorized", "read_only", "protected")),
        *(f"conflict {code}" for code in ("stale_base", "base_not_in_history")),
        "not_found None",
    ]
    assert [what for what in faults + people + statuses if not seen[what]] == []


def skip_the_receipt_lookup(patch):
    patch.setattr(History, "touches", lambda *_: [])


def drop_the_compare_and_swap(patch):
    write = FaultyRemote.write

    def on_any_head(self, branch, draft, *rest):
        return write(self, branch, replace(draft, base=self.world.host.head), *rest)

    patch.setattr(FaultyRemote, "write", on_any_head)


def land_duplicates(patch):
    """Other guarantees break first, so only the third is checked."""
    require = oracle.require
    patch.setattr(oracle, "require", lambda holds, n, what: require(holds or n != 3, n, what))
    skip_the_receipt_lookup(patch)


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


@pytest.mark.parametrize(
    ("fault", "guarantee"),
    [
        (send_unjournaled, "1"),
        (leave_out_the_receipt, "2"),
        (land_duplicates, "3"),
        (ignore_permissions, "7"),
        (rewrite_line_endings, "8"),
        (misreport(Case.PENDING, "not_found"), "5"),
        (misreport(Case.MISSING, "conflict"), "5"),
        (skip_the_receipt_lookup, "6"),
        (drop_the_compare_and_swap, "4"),
        (read_a_timeout_as_a_refusal, "5"),
        (misreport(Case.UNVERIFIED, "committed"), "5"),
    ],
)
def test_the_oracle_catches_a_broken_product_and_prints_the_seed(monkeypatch, fault, guarantee):
    fault(monkeypatch)
    with pytest.raises(Violation, match=f"guarantee {guarantee}") as caught:
        run_histories(range(300))
    assert "--first" in caught.value.__notes__[-1]

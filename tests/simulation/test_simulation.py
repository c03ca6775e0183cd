from dataclasses import replace

import pytest

from projector import status
from projector.history import History
from projector.project import Projector
from projector.remotes.remote import NoAnswer, Refusal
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


def read_a_timeout_as_a_refusal(patch):
    event = Projector._event

    def refused(self, attempt, answer):
        return event(
            self, attempt, Refusal("timeout", "") if isinstance(answer, NoAnswer) else answer
        )

    patch.setattr(Projector, "_event", refused)


def trust_an_acknowledgement(patch):
    reconcile = status.reconcile

    def trusting(*facts):
        verdict = reconcile(*facts)
        return replace(verdict, status="committed", code=None) if verdict.row == 5 else verdict

    patch.setattr(status, "reconcile", trusting)


@pytest.mark.parametrize(
    ("fault", "guarantee"),
    [
        (skip_the_receipt_lookup, "[356]"),
        (drop_the_compare_and_swap, "4"),
        (read_a_timeout_as_a_refusal, "5"),
        (trust_an_acknowledgement, "5"),
    ],
)
def test_the_oracle_catches_a_broken_product_and_prints_the_seed(monkeypatch, fault, guarantee):
    fault(monkeypatch)
    with pytest.raises(Violation, match=f"guarantee {guarantee}") as caught:
        run_histories(range(300))
    assert "--first" in caught.value.__notes__[-1]

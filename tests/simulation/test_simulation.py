import pytest

from tests.simulation.remote import WRITE_FAULTS
from tests.simulation.requests import OPS
from tests.simulation.run import run_histories


@pytest.mark.slow
def test_a_seed_gives_the_same_history_every_time():
    assert run_histories(range(5)) == run_histories(range(5))


@pytest.mark.slow
def test_two_carries_at_once_of_which_one_is_killed():
    seen = run_histories([13_900])
    assert seen["carry rejected"] and seen["write killed"]


@pytest.mark.slow
def test_the_guarantees_hold_through_every_fault_and_status():
    seen = run_histories(range(300))
    faults = [*WRITE_FAULTS, "lag", "unreachable", "landed late"]
    people = ["push", "revert", "merge", "rewind", "rewrite", "tidy"]
    losses = ["lost cache", "lost journal", "damaged journal", "two requests under one ID"]
    calls = [
        *(f"op {op}" for op in OPS),
        *(f"{kind} killed" for kind in ("write", "overview", "replay", "rebuild", "restore")),
        *(f"{kind} done" for kind in ("overview", "preview", "replay", "rebuild", "restore")),
        *(f"asked after half a {kind}" for kind in ("rebuild", "restore")),
        *(f"{kind} pushed" for kind in ("replay", "restore")),
    ]
    statuses = [
        *(f"committed {code}" for code in (None, "reverted", "not_rechecked")),
        *(
            f"undetermined {code}"
            for code in ("missing_from_history", "unverified", "in_doubt", "pending")
        ),
        *(f"rejected {code}" for code in ("id_reused", "unauthorized", "read_only", "protected")),
        *(f"conflict {code}" for code in ("stale_base", "base_not_in_history")),
        "not_found None",
        "carry committed",
        "rejected already_carried",
        "rejected would_overwrite",
        "dismissed",
        "undo landed",
        "checkin landed",
        "sync landed",
        "typed into a file that was away",
        "folder at rest",
        "rejected purged",
        "packs merged",
        *(f"{kind} killed" for kind in ("checkin", "sync", "purge", "retry")),
        *(f"{kind} landed" for kind in ("retry", "resume")),
        *(f"clock set {way}" for way in ("back", "forward")),
    ]
    assert [what for what in faults + people + losses + calls + statuses if not seen[what]] == []

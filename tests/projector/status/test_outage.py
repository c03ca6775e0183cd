"""A write that met an outage stays in sight, whatever this machine's clock says."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time

from tests.support import outages
from tests.support.outages import append, in_doubt, rewind, unsaved
from tests.support.requests import create, offline, request, said, save

NOW = datetime.now(UTC)
CLOCKS = [NOW + timedelta(hours=hours) for hours in (-1, 0, 1)]
vault, person = outages.vault, outages.person


def test_it_is_listed_and_carried_once_in_order(vault, hub, person):
    for request_id in ("c", "a", "b"):
        in_doubt(vault, hub, request_id)
    person.commit({"other.md": "x\n"})
    assert unsaved(vault) == ["b", "a", "c"]
    assert [row.request_id for row in vault.review().requests] == ["b", "a", "c"]
    assert vault.status("a").carried_by is None
    for _ in range(2):
        vault.retry(apply=True)
    assert (person.read("README.md"), unsaved(vault)) == (b"# Vault\nc\na\nb\n", [])


def test_its_sender_can_carry_it(vault, hub, person):
    in_doubt(vault, hub, "first")
    carry = {"request_id": "second", "changes_from": "first"}
    outcome = vault.write(carry | {"base_commit": person.commit({"other.md": "x\n"})})
    assert (outcome.status, unsaved(vault)) == ("committed", [])


def test_a_carry_that_meets_an_outage_is_carried_in_turn(vault, hub, person):
    in_doubt(vault, hub, "first")
    person.commit({"other.md": "x\n"})
    hub.inject(*["bad_gateway"] * 4)
    assert vault.retry(apply=True).requests[0].action == "undetermined"
    person.commit({"other.md": "y\n"})
    assert unsaved(vault) == ["first"]
    assert vault.retry("first", apply=True).requests[0].action == "carried"
    assert person.read("README.md") == b"# Vault\nfirst\n"


def test_offline_it_is_still_known_to_be_unsaved(vault, hub, person):
    in_doubt(vault, hub, "first")
    person.commit({"other.md": "x\n"})
    vault.status("first")
    with offline(vault):
        assert (vault.status("first").status, unsaved(vault)) == ("conflict", ["first"])


def test_dismissing_does_not_hide_a_later_carry_that_fails(vault, hub, person):
    in_doubt(vault, hub, "first")
    head = person.commit({"other.md": "x\n"})
    vault.dismiss("first")
    hub.inject(*["bad_gateway"] * 4)
    vault.write({"request_id": "second", "changes_from": "first", "base_commit": head})
    person.commit({"other.md": "y\n"})
    assert unsaved(vault) == ["second"]
    vault.dismiss("first")
    assert unsaved(vault) == []


def test_purging_the_carry_does_not_offer_the_text_again(vault, hub, person):
    in_doubt(vault, hub, "first")
    head = person.commit({"other.md": "x\n"})
    vault.retry(apply=True)
    person.force_push(head)
    vault.purge(apply=True)
    assert (unsaved(vault), vault.retry(apply=True).requests) == ([], ())


@pytest.mark.parametrize("now", CLOCKS)
@pytest.mark.sampled
def test_a_lagging_fetch_into_a_new_cache_settles_nothing(vault, hub, person, home, now):
    older = person.commit({"a.md": "1\n"})
    person.commit({"a.md": "2\n"})
    with freeze_time(now, tick=True):
        in_doubt(vault, hub, "late", fault="late")
        vault.close()
        shutil.rmtree(home / "cache")
        hub.lag(100, older)
        assert said(vault.status("late")) == ("undetermined", "in_doubt")
        hub.lag(0, None)
        assert [vault.status("late").commit, *hub.land_late()] == [None, person.head()]
        assert vault.status("late").status == "committed"


@pytest.mark.parametrize("now", CLOCKS)
@pytest.mark.parametrize("proof", ["as long a history", "a later write"])
@pytest.mark.sampled
def test_a_rewritten_branch_settles_it_without_the_old_cache(vault, hub, person, home, now, proof):
    root = person.head()
    for number in range(3):
        person.commit({"a.md": f"{number}\n"})
    with freeze_time(now, tick=True):
        in_doubt(vault, hub, "first")
        rewind(vault, person, home, root)
        outcome = vault.status("first")
        assert (outcome.code, "next write" in outcome.message) == ("in_doubt", True)
        if proof == "a later write":
            save(vault, create())
        else:
            for number in range(3):
                person.commit({"b.md": f"{number}\n"})
        assert said(vault.status("first")) == ("conflict", "base_not_in_history")
        assert unsaved(vault) == ["first"]


@pytest.mark.parametrize("overtaken", [False, True])
@pytest.mark.sampled
def test_writes_are_saved_in_the_order_in_which_they_came(vault, person, overtaken):
    base = vault.head()
    for text, now in zip("123", reversed(CLOCKS), strict=True):
        with offline(vault), freeze_time(now):
            vault.write(request(base, append(text), request_id=text))
    assert [row.request_id for row in vault.overview().requests] == ["3", "2", "1"]
    if overtaken:
        person.commit({"other.md": "x\n"})
    list(vault.resume_all())
    vault.retry(apply=True)
    assert person.read("README.md") == b"# Vault\n1\n2\n3\n"

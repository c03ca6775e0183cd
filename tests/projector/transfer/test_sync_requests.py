"""What a sync does with waiting requests whose fate changes while it runs."""

import itertools
import shutil

import pytest

from projector.corrections.proposal import Submitter
from projector.write.writer import Writer
from tests.support import outages
from tests.support.outages import append, in_doubt, queue, rewind
from tests.support.requests import create, offline, request, said, save

pytestmark = pytest.mark.slow
vault, person = outages.vault, outages.person


@pytest.fixture
def rewritten(vault, vaults, hub, person, home):
    """Leaves `first` in doubt on a branch that is then rewound, with no cache to show its fate."""

    def rewrite(later=False):
        root = person.head()
        for number in range(3):
            person.commit({"a.md": f"{number}\n"})
        in_doubt(vault, hub, "first")
        if later:
            with offline(vault):
                sent = vault.write(request(root, create("later.md", "later\n"), request_id="later"))
            assert said(sent) == ("undetermined", "pending")
        rewind(vault, person, home, root)
        return vaults(remote=hub.url, github_api=hub.api, timeout=5)

    return rewrite


def synced(vault):
    return [(row.request_id, row.action) for row in vault.sync().requests]


def test_a_sync_carries_what_its_own_commit_shows_to_have_failed(
    vault, rewritten, person, tmp_path
):
    vault.sync(tmp_path / "notes", apply=True)
    (tmp_path / "notes" / "typed.md").write_bytes(b"typed\n")
    vault = rewritten()
    assert synced(vault) == [("first", "carried")]
    head = person.head()
    assert (synced(vault), person.head()) == ([], head)


@pytest.mark.parametrize("has_folder", [False, True])
def test_a_sync_carries_what_a_later_request_shows_to_have_failed(
    vault, rewritten, person, tmp_path, has_folder
):
    if has_folder:
        vault.sync(tmp_path / "notes", apply=True)
    vault = rewritten(later=True)
    assert synced(vault) == [("first", "carried"), ("later", "sent")]
    head = person.head()
    assert (synced(vault), person.head()) == ([], head)


def test_after_a_refused_check_in_it_is_the_next_sync_that_carries(
    vault, rewritten, hub, person, tmp_path
):
    vault.sync(tmp_path / "notes", apply=True)
    (tmp_path / "notes" / "typed.md").write_bytes(b"typed\n")
    vault = rewritten(later=True)
    hub.inject("stale_data", "ruleset")  # The first lets a mutation on the head through.
    assert synced(vault) == [("first", "undetermined"), ("later", "sent")]
    assert synced(vault) == [("first", "carried")]
    assert person.read("README.md") == b"# Vault\nfirst\n"
    assert person.read("typed.md") == b"typed\n"


def go_down_at_a_carry(monkeypatch, hub, after=0):
    submit, calls = Submitter.submit, itertools.count()

    def go_down_and_submit(submitter, *arguments):
        hub.down = next(calls) >= after
        submitter.start_at(None)  # As after a pause for the host's limits, it must fetch.
        return submit(submitter, *arguments)

    monkeypatch.setattr(Submitter, "submit", go_down_and_submit)


def mutations(hub):
    return sum("createCommitOnBranch" in document for document in hub.documents)


def test_a_sync_does_not_try_again_what_no_later_commit_has_decided(vault, hub):
    queue(vault, a=create("a.md", "a\n"), b=create("b.md", "b\n"))
    hub.inject("stale_data", *["bad_gateway"] * 20)
    assert synced(vault) == [("a", "sent"), ("b", "undetermined")]
    assert mutations(hub) == 1 + 4


def test_what_the_host_refused_is_tried_once_and_is_not_overtaken(vault, hub, person):
    a, c, d = (create(f"{name}.md", "x\n") for name in "acd")
    queue(vault, a=a, b=append("b"), c=c, d=d, e=append("e"))
    hub.inject(*["bad_gateway"] * 4, "ruleset")
    assert synced(vault) == [
        ("a", "carried"),
        ("b", "hold"),
        ("c", "sent"),
        ("d", "carried"),
        ("e", "hold"),
    ]
    assert person.read("README.md") == b"# Vault\n"


def test_what_waited_behind_a_request_in_doubt_follows_it(vault, hub, person):
    queue(vault, a=append("a"), b=append("b"), c=create("c.md", "c\n"))
    hub.inject(*["bad_gateway"] * 4)
    assert synced(vault) == [("a", "carried"), ("b", "carried"), ("c", "sent")]
    assert person.read("README.md") == b"# Vault\na\nb\n"


def test_a_request_that_lands_late_within_a_sync_is_reported_as_sent(
    vault, hub, person, tmp_path, monkeypatch
):
    vault.sync(tmp_path / "notes", apply=True)
    (tmp_path / "notes" / "typed.md").write_bytes(b"typed\n")
    queue(vault, a=append("a"))
    hub.inject("late", *["bad_gateway"] * 3)
    monkeypatch.setattr("projector.transfer.sync.take_vault_spellings", lambda *_: hub.land_late())
    assert synced(vault) == [("a", "sent")]
    assert person.read("README.md") == b"# Vault\na\n"


def test_an_outage_at_the_second_try_keeps_the_rest_of_the_sync(
    vault, rewritten, hub, person, tmp_path, monkeypatch
):
    vault.sync(tmp_path / "notes", apply=True)
    vault = rewritten(later=True)
    go_down_at_a_carry(monkeypatch, hub)
    result = vault.sync()
    assert [row.action for row in result.requests] == ["undetermined", "sent"]
    assert (result.applied, result.head, result.received) == (True, person.head(), ("later.md",))
    assert result.unreachable


def test_a_request_is_not_said_to_wait_for_one_that_was_saved(vault, hub, monkeypatch):
    queue(vault, a=append("a"), b=append("b"), c=create("c.md", "c\n"))
    hub.inject(*["bad_gateway"] * 4)
    go_down_at_a_carry(monkeypatch, hub, after=1)
    assert synced(vault) == [("a", "carried"), ("b", "undetermined"), ("c", "sent")]


def sent_anew(other, base):
    assert other.write(request(base, append("a"), request_id="a")).status == "conflict"
    save(other, append("a"), request_id="anew")


MEANWHILE = pytest.mark.parametrize(
    ("meanwhile", "text"),
    [(sent_anew, b"a\nb\n"), (lambda other, _: other.dismiss("a"), b"b\n")],
    ids=["sent anew", "dismissed"],
)


@pytest.fixture
def prompting(vault, person, tmp_path):
    """A folder in which a file was deleted, so that a sync stops to ask."""
    person.commit({"x.md": "x\n"})
    vault.sync(tmp_path / "notes", apply=True)
    (tmp_path / "notes" / "x.md").unlink()


@MEANWHILE
def test_what_left_the_list_during_the_prompt_is_not_carried(
    vault, vaults, hub, person, prompting, meanwhile, text
):
    base, other = vault.head(), vaults(remote=hub.url, github_api=hub.api)
    queue(vault, a=append("a"), b=append("b"), c=create("c.md", "c\n"))
    hub.inject(*["bad_gateway"] * 4)
    rows = vault.sync(confirm=lambda _: meanwhile(other, base) and False).requests
    assert person.read("README.md") == b"# Vault\n" + text
    assert [(row.request_id, row.action) for row in rows] == [("b", "carried"), ("c", "sent")]


@MEANWHILE
@pytest.mark.parametrize("command", ["sync", "retry"])
def test_what_left_the_list_just_before_its_carry_is_not_carried(
    vault, vaults, hub, person, monkeypatch, command, meanwhile, text
):
    base, other = vault.head(), vaults(remote=hub.url, github_api=hub.api)
    queue(vault, a=append("a"), b=append("b"))
    person.commit({"other.md": "x\n"})
    submit = Submitter.submit

    def overtaken(*arguments):
        monkeypatch.setattr(Submitter, "submit", submit)
        meanwhile(other, base)
        return submit(*arguments)

    monkeypatch.setattr(Submitter, "submit", overtaken)
    rows = getattr(vault, command)(apply=True).requests
    assert person.read("README.md") == b"# Vault\n" + text
    assert [(row.request_id, row.action) for row in rows] == [("b", "carried")]


def test_a_dismissal_counts_until_the_carry_is_journaled(vault, vaults, hub, person, monkeypatch):
    other = vaults(remote=hub.url, github_api=hub.api)
    queue(vault, a=append("a"))
    person.commit({"other.md": "x\n"})
    send = Submitter._send

    def dismiss_and_send(*arguments):
        other.dismiss("a")
        return send(*arguments)

    monkeypatch.setattr(Submitter, "_send", dismiss_and_send)
    assert (synced(vault), person.read("README.md")) == ([], b"# Vault\n")


@pytest.mark.parametrize("when", ["prompt", "carry"])
def test_what_a_copy_of_the_home_carries_meanwhile_is_saved_once(
    vault, vaults, hub, person, home, tmp_path, monkeypatch, prompting, when
):
    queue(vault, a=append("a"), c=create("c.md", "c\n"))
    shutil.copytree(home, tmp_path / "copy")
    copy = vaults(remote=hub.url, github_api=hub.api, home=tmp_path / "copy")
    hub.inject(*["bad_gateway"] * 4)
    send = Submitter._send

    def carry_there(*_):
        monkeypatch.setattr(Submitter, "_send", send)
        assert [row.action for row in copy.retry(apply=True).requests] == ["carried"]

    if when == "carry":
        monkeypatch.setattr(Submitter, "_send", lambda *given: carry_there() or send(*given))
    rows = vault.sync(confirm=carry_there if when == "prompt" else lambda _: False).requests
    assert person.read("README.md") == b"# Vault\na\n"
    assert [(row.request_id, row.action) for row in rows] == [("a", "carried"), ("c", "sent")]


@pytest.mark.parametrize("fault", ["overtaken", "refused"])
def test_a_sender_that_hears_of_a_carry_has_not_learned_of_a_failure(
    vault, vaults, hub, person, monkeypatch, fault
):
    base, other = vault.head(), vaults(remote=hub.url, github_api=hub.api)
    queue(vault, a=append("a"))
    person.commit({"other.md": "x\n"})
    attempt = Writer._attempt

    def resend_and_spoil(*arguments):
        monkeypatch.setattr(Writer, "_attempt", attempt)
        assert other.write(request(base, append("a"), request_id="a")).carried_by
        if fault == "overtaken":
            person.commit({"other.md": "y\n"})
        else:
            hub.inject("ruleset")
        return attempt(*arguments)

    monkeypatch.setattr(Writer, "_attempt", resend_and_spoil)
    vault.sync()
    vault.sync()
    assert person.read("README.md") == b"# Vault\na\n"


def test_a_dismissal_does_not_cover_a_later_resend(vault, hub, person):
    sent = request(vault.head(), append("a"), request_id="a")
    hub.inject("ruleset", *["bad_gateway"] * 4)
    assert vault.write(sent).status == "rejected"
    vault.dismiss("a")
    assert said(vault.write(sent)) == ("undetermined", "in_doubt")
    person.commit({"other.md": "x\n"})
    assert synced(vault) == [("a", "carried")]


def test_what_a_copy_carried_while_it_was_in_doubt_here_is_saved_once(
    vault, vaults, hub, person, home, tmp_path
):
    root = person.head()
    queue(vault, a=create("a.md", "a\n"))
    for number in range(7):
        person.commit({"n.md": f"{number}\n"})
    in_doubt(vault, hub, "b")
    vault.close()
    shutil.copytree(home, tmp_path / "copy")
    shutil.rmtree(home / "cache")
    person.force_push(root)
    person.commit({"other.md": "x\n"})
    vaults(remote=hub.url, github_api=hub.api, home=tmp_path / "copy").retry("b", apply=True)
    vault = vaults(remote=hub.url, github_api=hub.api, timeout=5)
    assert synced(vault) == [("a", "carried"), ("b", "carried")]
    assert person.read("README.md") == b"# Vault\nb\n"


def test_a_named_conflict_stays_in_the_report_through_an_outage(vault, hub, person, monkeypatch):
    old = vault.head()
    person.commit({"other.md": "x\n"})
    queue(vault, a=append("a"))
    assert vault.write(request(old, append("n"), request_id="n")).status == "conflict"
    queue(vault, c=create("c.md", "c\n"))
    hub.inject(*["bad_gateway"] * 4)
    go_down_at_a_carry(monkeypatch, hub)
    rows = vault.sync(requests=["n"]).requests
    assert [row.action for row in rows] == ["undetermined", "undetermined", "sent"]

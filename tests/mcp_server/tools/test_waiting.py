"""Saves that wait on this machine: every read shows them, and one call settles them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import pytest

from journal.request import Attach
from projector.corrections.proposal import Submitter
from projector.corrections.retry import settle_requests
from projector.plumbing.turns import turn
from tests.support.commands import run
from tests.support.person import git
from tests.support.requests import change, create, request, save

IDS = ["w1", "w2", "w3"]


@contextmanager
def outage(remote):
    away = remote.rename(remote.with_name("away"))
    yield
    away.rename(remote)


def text(remote, path):
    return git("show", f"main:{path}", cwd=remote).strip()


def wait(vault, remote, *changes):
    """Makes one request of each change while the remote is away."""
    head = vault.head()
    with outage(remote):
        for number, one in enumerate(changes, 1):
            asked = request(head, one, request_id=f"w{number}")
            assert vault.write(asked).status == "undetermined"


@pytest.fixture
def waiting(vault, remote):
    save(vault, create("old.md", "old\n"))
    more = [change("append", path, content="더 많이\n") for path in ("new/결정.md", "old.md")]
    wait(vault, remote, create("new/결정.md", "first\nsecond\n"), *more)
    return vault


def test_every_read_names_them_until_they_are_saved(waiting, vaults, remote):
    def replies():
        other = vaults(remote=remote)
        reads = [other.search("old"), other.read(["README"]), other.list(), other.list(depth=1)]
        return [reply.text for reply in (*reads, other.history(), other.diff("HEAD"))]

    events = waiting.log()
    for reply in replies():
        assert 'w1 ("new/결정.md"); w2 ("new/결정.md"); w3 ("old.md")' in reply
    assert waiting.log() == events
    assert waiting.write({"changes_from": IDS}).status == "committed"
    assert not any("waiting" in reply for reply in replies())


def test_their_text_is_shown_as_not_saved(waiting, home, remote):
    with outage(remote):
        new, old = waiting.read(["결정"]), waiting.read(["old.md"])
        status = waiting.status("w1")
        printed = run("status", "w3", "--home", home, "--remote", remote)
    assert (new.result, new.notes[0].code) == ("partial", "not_saved")
    assert (
        "first\nsecond" in new.text and "더 많이" in new.text and new.text.count("NOT SAVED") == 2
    )
    assert (old.notes[0].content, [u.request_id for u in old.unsaved]) == ("old\n", ["w3"])
    assert "first\nsecond" in status.would_write and "더 많이" in printed.stdout


def test_hidden_ones_are_neither_shown_nor_saved(waiting, vaults, remote):
    other = vaults(remote=remote, hide="new")
    reply = other.read(["new/결정.md", "old.md"])
    assert (reply.waiting.count, "first" in reply.text, "w1 (" in reply.text) == (1, False, False)
    assert other.status("w1").would_write is None
    rows = other.write({"changes_from": IDS}).requests
    assert [row.code for row in rows] == ["request_not_found", "request_not_found", None]


def test_many_long_ones_stay_within_the_limits(vaults, remote):
    vault = vaults(remote=remote, reply_limit=10_000)
    save(vault, create("a.md", "saved\n" * 3000))
    others = [create(f"{'long name ' * 20}{number}.md") for number in range(10)]
    wait(vault, remote, change("append", "a.md", content="가" * 9000), *others)
    first = vault.read(["a.md"])
    assert len(first.waiting.text.encode()) < 1000 and "more" in first.waiting.text
    assert len(first.text.encode()) <= 10_000 and "Cut here" in first.text
    assert not vault.read(["a.md"], cursor=first.cursor).unsaved


def test_a_write_whose_reply_was_lost_is_not_called_waiting(vaults, hub):
    vault = vaults(remote=hub.url, github_api=hub.api)
    asked = request(vault.head(), create())
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        write = vault.mirror.remote.write

        def dying(*arguments):
            write(*arguments)
            raise KeyboardInterrupt

        patch.setattr(vault.mirror.remote, "write", dying)
        vault.write(asked)
    assert vault.list().waiting is None


def test_a_damaged_journal_does_not_stop_a_read(vault, vaults, remote):
    save(vault, create("a.md", "text\n"))
    vault.close()
    vault.journal.path.write_bytes(b"no database" * 100)
    reply = vaults(remote=remote).read(["a.md"])
    assert (reply.notes[0].content, reply.waiting.fault) == ("text\n", "journal_corrupt")


@pytest.mark.parametrize("moved", [False, True])
def test_one_call_saves_them_in_order_and_once(waiting, remote, person, moved):
    if moved:
        person.commit({"old.md": "theirs\n"})
    first = waiting.write({"changes_from": IDS[::-1]})
    head, again = person.head(), waiting.write({"changes_from": IDS})
    assert (first.status, again.status, person.head()) == ("committed", "committed", head)
    assert first.requests[::-1] == again.requests and first.commit == head
    assert text(remote, "new/결정.md") == "first\nsecond\n더 많이"
    assert text(remote, "old.md") == f"{'theirs' if moved else 'old'}\n더 많이"


@pytest.mark.parametrize(
    "form",
    [
        {"changes_from": "w"},
        {"changes_from": '["w"]', "request_id": "", "base_commit": None, "changes": []},
        {"changes_from": ["w", "w"], "request_id": "x", "base_commit": "0" * 40, "reason": "r"},
    ],
)
@pytest.mark.sampled
def test_a_conflict_needs_only_its_id(vault, person, form):
    asked = request(vault.head(), create("a.md", "[[nowhere]]\n"), request_id="w")
    person.commit({"b.md": "b"})
    assert vault.write(asked).status == "conflict"
    outcome = vault.write(form)
    assert (outcome.status, outcome.commit) == ("committed", person.head())
    assert (outcome.warnings[0].code, vault.status("w").carried_by) == (
        "broken_link",
        outcome.requests[0].carried_by,
    )


def test_nothing_is_overwritten_and_what_is_held_stays_listed(vault, remote, person):
    save(vault, create("a.md", "old\n"))
    more = change("append", "a.md", content="more")
    wait(vault, remote, change("replace", "a.md", content="mine\n"), more, create("b.md"))
    person.commit({"a.md": "theirs\n"})
    outcome = vault.write({"changes_from": [*IDS, "unknown"]})
    codes = ["would_overwrite", "held", None, "request_not_found"]
    assert (outcome.status, [row.code for row in outcome.requests]) == ("conflict", codes)
    assert (text(remote, "a.md"), vault.list().waiting.count) == ("theirs", 2)


def test_in_an_outage_the_call_is_undetermined(waiting, remote):
    with outage(remote):
        outcome = waiting.write({"changes_from": IDS})
    assert {outcome.status, *(row.status for row in outcome.requests)} == {"undetermined"}


def test_what_the_owner_dismissed_or_forbids_is_not_saved(waiting, vaults, remote, person):
    head = person.commit({"b.md": "b"})
    waiting.dismiss("w1")
    assert waiting.write({"changes_from": "w1"}).status == "rejected"
    assert vaults(remote=remote, protect="old").write({"changes_from": "w3"}).code == "protected"
    assert vaults(remote=remote, read_only=True).write({"changes_from": "w3"}).code == "read_only"
    assert person.head() == head


def test_no_tool_sends_the_owners_attachments(vault, remote):
    (submitter := Submitter(vault.launch, apply=True, client="cli")).start_at(vault.head())
    with outage(remote):
        sent = submitter.submit("sync", lambda proposal: proposal.add(Attach.of("a.png", b"1")))
    assert vault.write({"changes_from": sent.outcome.request_id}).status == "rejected"
    assert [row.action for row in settle_requests(submitter)] == ["sent"]


@pytest.mark.parametrize("bad", [[1], {"a": 1}, ["a b"], 5, ["w"] * 101])
def test_a_bad_list_is_rejected(vault, bad):
    assert vault.write({"changes_from": bad}).code == "invalid_request"


def test_the_owners_preview_sends_nothing(waiting, person):
    head = person.commit({"b.md": "b"})
    rows = settle_requests(Submitter(waiting.launch, apply=False, client="cli"))
    assert ([row.action for row in rows], person.head()) == (["carry"] * 3, head)


def test_turns_are_taken_in_the_order_of_coming(tmp_path):
    order = []

    def take(number):
        with turn(tmp_path, 60):
            order.append(number)

    with ThreadPoolExecutor(6) as pool, turn(tmp_path, 60):
        for number in range(6):
            taking = pool.submit(take, number)
            while len(list(tmp_path.glob("*.place"))) < number + 2 and not taking.done():
                pass
        assert order == []
    assert (order, list(tmp_path.glob("*.place"))) == (list(range(6)), [])


def test_nobody_waits_for_the_dead_or_long_for_the_stuck(tmp_path):
    def take(patience):
        with turn(tmp_path, patience):
            return "taken"

    (tmp_path / "000000000007-dead.place").touch()
    assert take(600) == "taken"
    with ThreadPoolExecutor() as pool, turn(tmp_path, 600):
        assert pool.submit(take, 0).result() == "taken"


@pytest.mark.slow
def test_no_busy_client_needs_more_than_two_calls(vaults, remote, person):
    def client(name):
        vault, most = vaults(remote=remote), 0
        for number in range(4):
            line = change("append", f"{name}.md", content=str(number), create=True)
            outcome = first = vault.write(request(vault.head(), line))
            for calls in count(1):
                if outcome.status == "committed":
                    most = max(most, calls)
                    break
                outcome = vault.write({"changes_from": first.request_id})
        return most

    with ThreadPoolExecutor(8) as pool:
        assert max(pool.map(client, range(8))) <= 2
    assert {text(remote, f"{name}.md") for name in range(8)} == {"0\n1\n2\n3"}


def test_they_stay_in_sight_when_the_branch_moves_before_any_check(waiting, person):
    person.commit({"theirs.md": "x"})
    assert waiting.list().waiting.count == 3 and waiting.read(["결정"]).notes[0].code == "not_saved"
    assert [row.action for row in waiting.sync().requests] == ["carried"] * 3


def test_a_request_does_not_overtake_its_senders_earlier_one(waiting, person):
    head, outcome = person.head(), waiting.write({"changes_from": "w2"})
    assert (outcome.code, "w1" in outcome.requests[0].message, person.head()) == (
        "held",
        True,
        head,
    )


def test_carrying_never_gives_a_property_twice(vault, remote, person):
    person.commit({"a.md": "---\na: 1\nb: 2\nc: 3\n---\n"})
    wait(vault, remote, change("edit", "a.md", old="c: 3", content="c: 3\nstatus: x"))
    person.commit({"a.md": "---\nstatus: y\na: 1\nb: 2\nc: 3\n---\n"})
    assert vault.write({"changes_from": "w1"}).code == "would_overwrite"

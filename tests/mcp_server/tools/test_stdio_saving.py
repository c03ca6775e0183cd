"""Saving through real server processes, with `git` as the witness."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.support.client import DEADLINE, Server, journal
from tests.support.person import Person, git
from tests.support.requests import create, replace, request

KOREAN = "---\ntags: [회의]\n---\n# 주간 회의\n\n배포는 금요일로 미룬다. 🚀\n"
ENGLISH = "\ufeff# Decision\r\n\r\nShip on Friday.  \r\nNo final newline"


def on(hub, home):
    return "--home", home, "--remote", hub.url, "--github-api", hub.api


def verdict(outcome):
    return outcome["status"], outcome["code"]


def tip(hub):
    return git("rev-parse", "HEAD", cwd=hub.repository)


@pytest.fixture
def witness(hub, tmp_path):
    return Person(hub.repository, tmp_path / "witness")


@pytest.fixture
def server(hub, home):
    with Server(*on(hub, home)) as started:
        yield started


@pytest.mark.parametrize("kind", [pytest.param("embedded", marks=pytest.mark.slow), "github"])
def test_two_notes_land_in_one_commit_and_a_resend_adds_none(kind, hub, home, tmp_path):
    embedded = kind == "embedded"
    repository = home / "vault.git" if embedded else hub.repository
    flags = ("--home", home) if embedded else on(hub, home)
    notes = {"회의/주간 회의.md": KOREAN, "decisions/ship.md": ENGLISH}
    with Server(*flags) as server:
        base = server.head()
        sent = request(base, *(create(*note) for note in notes.items()), reason="회의 기록")
        saved = server.write(sent)
        assert verdict(saved) == ("committed", None)
        assert KOREAN in server.text("vault_read", paths=["회의/주간 회의.md"])

    clone = Person(repository, tmp_path / "clone")
    assert clone.commits() == [saved["commit"], base]
    for path, content in notes.items():
        assert clone.read(path) == content.encode()
    [receipt] = set(clone.git("diff", "--name-only", base, "HEAD").splitlines()) - set(notes)
    assert json.loads(clone.read(receipt))["request_id"] == sent["request_id"]
    assert clone.git("log", "-1", "--format=%s") == "회의 기록"
    assert "+배포는 금요일로 미룬다." in saved["diff"]
    assert "+Ship on Friday." in saved["diff"]

    empty = tmp_path / "empty home"
    elsewhere = ("--home", empty, "--remote", repository) if embedded else on(hub, empty)
    for launch in (flags, elsewhere):
        with Server(*launch) as server:
            again = server.write(sent)
            assert (again["status"], again["commit"]) == ("committed", saved["commit"])
            assert again["diff"] == saved["diff"]
            other = server.write({**sent, "changes": [create("other.md")]})
            assert verdict(other) == ("rejected", "id_reused")
    assert clone.commits() == [saved["commit"], base]


@pytest.mark.slow
def test_a_stale_base_is_a_conflict_that_says_what_changed(server, hub, witness):
    base = server.head()
    head = witness.commit({"README.md": "# 금고\n", "일지/월요일.md": "비가 왔다.\n"})
    # The next fetches hide that commit, so only the compare-and-swap can notice it.
    hub.lag(2, at=base)
    overlapping = server.write(request(base, replace("README.md", "Mine\n"), create()))
    apart = server.write(request(base, create()))

    for outcome in (overlapping, apart):
        assert verdict(outcome) == ("conflict", "stale_base")
        assert outcome["head"] == head
        assert outcome["changed_since_base"] == ["README.md", "일지/월요일.md"]
    assert (overlapping["overlap"], apart["overlap"]) == (["README.md"], [])
    assert tip(hub) == head


@pytest.mark.slow
def test_a_read_only_token_reads_but_cannot_write(hub, home):
    with Server(*on(hub, home), env={"JOURNAL_TOKEN": hub.read_token}) as server:
        base = server.head()
        outcome = server.write(request(base, create()))
    assert verdict(outcome) == ("rejected", "forbidden")
    assert hub.read_token not in json.dumps(outcome)
    assert tip(hub) == base


@pytest.mark.slow
def test_a_lost_reply_is_undetermined_until_the_network_is_back(server, hub, home, witness):
    sent = request(server.head(), create("회의.md", KOREAN))
    hub.inject("drop_reply_then_down")
    assert verdict(server.write(sent)) == ("undetermined", "in_doubt")
    assert verdict(server.status(sent["request_id"])) == ("undetermined", "in_doubt")
    server.close()

    hub.down = False
    asked = journal("status", sent["request_id"], "--json", *on(hub, home))
    outcome = json.loads(asked.stdout)
    assert (asked.returncode, outcome["status"]) == (0, "committed")
    assert witness.commits() == [outcome["commit"], sent["base_commit"]]


# The silent attempt costs a third of the timeout, which must leave ample time for the retry.
@pytest.mark.parametrize("fault", ["late", pytest.param("late_silent", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_401_after_a_timeout_is_no_rejection_as_the_attempt_may_land(fault, server, hub):
    sent = request(server.head(), create())
    hub.inject(fault, "unauthorized")
    assert verdict(server.write(sent)) == ("undetermined", "in_doubt")
    assert sum("createCommitOnBranch" in document for document in hub.documents) == 2
    assert verdict(server.status(sent["request_id"])) == ("undetermined", "in_doubt")

    [commit] = hub.land_late()
    outcome = server.status(sent["request_id"])
    assert (outcome["status"], outcome["commit"]) == ("committed", commit)


@pytest.mark.slow
def test_status_follows_a_merge_a_revert_and_a_force_push(server, hub, witness):
    sent = request(server.head(), create("회의.md", KOREAN))
    commit = server.write(sent)["commit"]

    def check(*expected):
        head = tip(hub)
        for outcome in (server.status(sent["request_id"]), server.write(sent)):
            assert (*verdict(outcome), outcome["commit"]) == (*expected, commit)
        assert tip(hub) == head

    witness.commit({"mine.md": "Written offline\n"}, push=False)
    witness.git("pull", "--no-rebase", "--no-edit")
    witness.git("push")
    assert witness.git("rev-parse", "HEAD^2") == commit
    check("committed", None)

    witness.revert(commit)
    check("committed", "reverted")

    witness.force_push(sent["base_commit"])
    check("undetermined", "missing_from_history")


@pytest.mark.slow
def test_a_cancelled_write_leaves_a_true_status(server, hub, witness):
    sent = request(server.head(), create())
    hub.inject("hold")
    call = server.begin("vault_write", **sent)
    assert hub.held.wait(DEADLINE)
    server.cancel(call)
    # Held, the attempt may land. A resend by the abandoned call may even have landed already.
    assert server.status(sent["request_id"])["status"] in ("undetermined", "committed")

    hub.release()
    outcome = server.status(sent["request_id"])
    assert outcome["status"] == "committed"
    assert witness.commits() == [outcome["commit"], sent["base_commit"]]


@pytest.mark.slow
def test_a_write_whose_server_was_killed_lands_once(server, hub, home, witness):
    sent = request(server.head(), create("회의.md", KOREAN))
    hub.inject("hold")
    server.begin("vault_write", **sent)
    assert hub.held.wait(DEADLINE)
    server.kill()

    with Server(*on(hub, home)) as successor:
        assert verdict(successor.status(sent["request_id"])) == ("undetermined", "in_doubt")
        outcome = successor.write(sent)
        hub.release()
        assert verdict(successor.status(sent["request_id"])) == ("committed", None)
    assert witness.commits() == [outcome["commit"], sent["base_commit"]]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["git", "github"])
def test_four_servers_on_two_homes_lose_and_repeat_no_update(kind, hub, witness, tmp_path):
    witness.commit({"log.md": "# 기록\n"})
    together = Barrier(4, timeout=DEADLINE)

    def add(server, line):
        for _ in range(500):
            reading = server.text("vault_read", paths=["log.md"])
            content = reading.partition("<data-")[2].partition("\n")[2].rpartition("\n</data-")[0]
            sent = request(reading.split()[1], replace("log.md", f"{content}{line}\n"))
            for _ in range(10):
                if (outcome := server.write(sent))["status"] != "undetermined":
                    break
            if outcome["status"] == "committed":
                return line
            assert outcome["status"] == "conflict", outcome
        pytest.fail(f"{line} never landed")

    def work(writer):
        home = tmp_path / f"home {writer % 2}"
        flags = on(hub, home) if kind == "github" else ("--home", home, "--remote", hub.repository)
        with Server(*flags) as server:
            together.wait()
            return [add(server, f"- 작성자 {writer}, line {n}") for n in range(25)]

    with ThreadPoolExecutor(4) as pool:
        added = [line for lines in pool.map(work, range(4)) for line in lines]
    assert sorted(witness.read("log.md").decode().splitlines()[1:]) == sorted(added)
    assert len(witness.commits()) == 2 + 100

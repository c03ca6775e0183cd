"""The write path on a local remote, with faults injected around it."""

import dataclasses
import json
import shutil
import socket
import unicodedata
from unittest.mock import Mock

import pytest

from journal.errors import VaultError
from journal.events import Refused, Unanswered
from projector.mirror.receipts import receipt_path
from projector.write import writer
from tests.support.person import bare_repository, git
from tests.support.requests import change, create, offline, replace, request, said, save


class Crash(BaseException):
    pass


def types(vault, request_id):
    return [entry.event.type for entry in vault.journal.entries(request_id)]


def test_the_request_and_the_attempt_are_durable_before_sending(vault, vaults, remote, monkeypatch):
    write, seen = vault.mirror.remote.write, []

    def witness(*arguments):
        seen.extend(types(vaults(remote=remote), "a"))
        return write(*arguments)

    monkeypatch.setattr(vault.mirror.remote, "write", witness)
    assert said(save(vault, create(), request_id="a")) == ("committed", None)
    assert seen == ["requested", "attempted"]


def test_the_receipt_names_the_request_and_its_blobs(vault, person):
    base = vault.head()
    save(vault, create("a.md", "가"), request_id="a", reason="이유")
    receipt = json.loads(person.read(".journal/receipts/ca/978112ca1bbdcafac231b39a23dc4d.json"))
    assert receipt.pop("time") and receipt.pop("digest") == vault.journal.state("a").digest
    assert receipt == {
        "format": 1,
        "request_id": "a",
        "base_commit": base,
        "reason": "이유",
        "client": "library",
        "machine": socket.gethostname()[:60],
        "files": [{"path": "a.md", "before": None, "after": person.git("rev-parse", "HEAD:a.md")}],
    }


def test_neither_reason_nor_client_can_forge_a_trailer(vault, remote):
    forged = request(vault.head(), create(), request_id="real", reason="Why\n\nRequest-Id: fake")
    vault.write(forged, client="codex\nRequest-Id: fake")
    assert git("log", "-1", "--format=%s", cwd=remote) == "Why Request-Id: fake"
    assert git("log", "-1", "--format=%(trailers:key=Request-Id,valueonly)", cwd=remote) == "real"


@pytest.mark.parametrize("landed", [False, True])
def test_a_crash_around_the_send_is_resumed_once(vault, person, monkeypatch, landed):
    write = vault.mirror.remote.write

    def crash(*arguments):
        if landed:
            write(*arguments)
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(vault.mirror.remote, "write", crash)
        save(vault, create(), request_id="a")
    expected = ("committed", None) if landed else ("undetermined", "in_doubt")
    assert said(vault.status("a")) == expected
    assert vault.overview().unsettled == (not landed)
    assert said(vault.resume("a")) == ("committed", None)
    assert len(person.commits()) == 2


def test_a_refusal_forbids_attempts_to_a_call_that_was_already_running(
    vault, vaults, remote, person, monkeypatch
):
    sent = request(vault.head(), create())
    other = vaults(remote=remote)
    monkeypatch.setattr(
        other.mirror.remote, "write", lambda *_: Refused(cause="forbidden", detail="No.")
    )
    head, told = vault.mirror.head, []

    def interleave():
        if not told:
            told.append(other.write(sent))
        return head()

    monkeypatch.setattr(vault.mirror, "head", interleave)
    assert said(vault.write(sent)) == said(told[0]) == ("rejected", "forbidden")
    assert len(person.commits()) == 1
    assert said(vault.write(sent)) == ("committed", None)


def test_a_fetch_from_before_the_landing_does_not_report_it_missing(
    vault, vaults, remote, monkeypatch
):
    sent = request(vault.head(), create(), request_id="a")
    fetch, other = vault.mirror.fetch, vaults(remote=remote)

    def overtaken(timeout):
        head = fetch(timeout)
        other.write(sent)
        return head

    monkeypatch.setattr(vault.mirror, "fetch", overtaken)
    assert said(vault.status("a")) == ("committed", None)


def test_a_narrower_launch_does_not_call_a_doubtful_request_rejected(
    vault, vaults, remote, monkeypatch
):
    sent = request(vault.head(), create())
    monkeypatch.setattr(vault.mirror.remote, "write", lambda *_: Unanswered(detail="Lost."))
    monkeypatch.setattr("projector.plumbing.clock.Clock.sleep", lambda *_: None)
    assert said(vault.write(sent)) == ("undetermined", "in_doubt")
    assert said(vaults(remote=remote, read_only=True).write(sent)) == ("undetermined", "in_doubt")


def test_a_receipt_outranks_this_journals_other_request(vault, vaults, remote, tmp_path):
    base = vault.head()
    theirs = request(base, create("theirs.md"), request_id="a")
    landed = vaults(remote=remote, home=tmp_path / "elsewhere").write(theirs)
    assert said(vault.write(request(base, create(), request_id="a"))) == ("rejected", "id_reused")
    assert vault.write(theirs).commit == landed.commit


def test_a_receipt_whose_commit_lacks_the_blobs_is_altered(vault, person):
    base = vault.head()
    save(vault, create(), request_id="a")
    receipt = person.read(receipt_path("a"))
    person.force_push(base)
    person.commit({receipt_path("a"): receipt, "note.md": "other"})
    assert said(vault.status("a")) == ("undetermined", "altered")


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ([create("README.md")], "note_exists"),
        ([create(), create()], "note_exists"),
        ([replace("READMY.md", "")], "note_not_found"),
        ([create("readme.md")], "case_collision"),
        ([create("a/x.md"), create("A/y.md")], "case_collision"),
        ([create("README.md/a.md")], "path_blocked"),
        ([create("a.md/b.md"), create("a.md")], "path_blocked"),
    ],
)
@pytest.mark.sampled
def test_changes_that_cannot_apply_save_nothing(vault, person, changes, code):
    outcome = save(vault, create("fine.md"), *changes, request_id="a")
    assert said(outcome) == said(vault.status("a")) == ("rejected", code)
    assert len(person.commits()) == 1


def test_changes_that_cancel_out_are_no_change(vault, person):
    same = replace("README.md", person.read("README.md").decode())
    assert said(save(vault, replace("README.md", "x"), same)) == ("rejected", "no_change")


def test_a_stale_base_outranks_changes_that_cannot_apply(vault, person):
    base = vault.head()
    person.commit({"new.md": "x"})
    outcome = vault.write(request(base, replace("new.md", "y")))
    assert (said(outcome), outcome.overlap) == (("conflict", "stale_base"), ("new.md",))


def test_a_decomposed_name_in_git_is_the_note_that_a_composed_path_names(vault, person):
    folder, name = (unicodedata.normalize("NFD", text) for text in ("회의", "결정.md"))
    person.commit({f"{folder}/{name}": "old"})
    save(vault, replace("회의/결정.md", "new"), create(f"회의/새 {name}"))
    notes = {path for path in person.files() if path.startswith(folder)}
    assert notes == {f"{folder}/{name}", f"{folder}/새 결정.md"}
    assert person.read(f"{folder}/{name}") == b"new"


def test_a_call_refused_before_the_journal_leaves_no_trace(vaults, remote, home):
    outcome = vaults(remote=remote, protect=["*"]).write(request("a" * 40, create()))
    assert said(outcome) == ("rejected", "protected")
    assert not home.exists()


def test_a_long_diff_is_cut_and_says_so(vault):
    outcome = save(vault, create(content='"가"\n' * 50_000))
    assert len(outcome.model_dump_json().encode()) < 12_000
    assert "Cut here" in outcome.diff


def test_one_home_keeps_vaults_apart_and_spellings_together(vault, vaults, remote, tmp_path):
    save(vault, create(), request_id="a")
    other = vaults(remote=bare_repository(tmp_path / "other.git"))
    assert said(other.status("a")) == ("not_found", None)
    assert len(types(vaults(remote=remote.as_uri(), branch="main"), "a")) == 4


def test_the_default_branch_is_the_one_at_first_use(vault, vaults, remote):
    base = vault.head()
    save(vault, create(), request_id="a")
    git("branch", "other", base, cwd=remote)
    git("symbolic-ref", "HEAD", "refs/heads/other", cwd=remote)
    assert said(vaults(remote=remote).status("a")) == ("committed", None)


def test_a_lost_embedded_vault_is_not_silently_started_again(vaults, home):
    vault = vaults()
    save(vault, create(), request_id="a")
    shutil.move(home / "vault.git", home / "moved")
    outcome = vault.status("a")
    assert (outcome.code, "journal replay" in outcome.message) == ("not_rechecked", True)
    assert not (home / "vault.git").exists()


def test_a_write_that_only_a_read_saw_is_not_sent_again_after_a_rewind(vault, person, monkeypatch):
    base, write = vault.head(), vault.mirror.remote.write

    def crash(*arguments):
        write(*arguments)
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(vault.mirror.remote, "write", crash)
        save(vault, create(), request_id="a")
    vault.head()
    person.force_push(base)
    vault.head()
    assert said(vault.resume("a")) == ("undetermined", "missing_from_history")
    assert person.head() == base


def test_one_lagging_fetch_does_not_hide_a_landed_request(vaults, hub, tmp_path):
    vault = vaults(remote=hub.url, github_api=hub.api)
    first = vault.head()
    sent = request(save(vault, create("a.md")).commit, create("b.md"))
    commit = vault.write(sent).commit
    for asking in (vault, vaults(remote=hub.url, github_api=hub.api, home=tmp_path / "empty")):
        hub.lag(1, first)
        assert asking.write(sent).commit == commit


def test_a_receipt_with_fields_from_a_later_release_counts(vault, person):
    base = vault.head()
    save(vault, create(), request_id="a")
    receipt = json.loads(person.read(receipt_path("a"))) | {"later": 1}
    receipt["files"][0]["later"] = 1
    person.force_push(base)
    person.commit({receipt_path("a"): json.dumps(receipt), "note.md": "text\n"})
    assert said(vault.status("a")) == ("committed", None)


def test_a_receipt_of_a_later_format_spoils_only_its_own_row_of_history(vault, person):
    save(vault, create(), request_id="old")
    person.commit({receipt_path("new"): '{"format": 2}', "new.md": "x"})
    newer, older, _ = vault.history().commits
    assert ("upgrade" in newer.text, newer.summary) == (True, "added new.md")
    assert (older.request_id, older.problem) == ("old", None)
    assert "Upgrade" in vault.status("new").message


def test_restore_takes_no_commit_that_the_branch_has_dropped(vault, person):
    base = vault.head()
    leak = save(vault, create("key.md", "secret")).commit
    person.force_push(base)
    outcome = save(vault, change("restore", "key.md", commit=leak[:8]))
    assert said(outcome) == ("rejected", "commit_not_found")
    assert person.head() == base


@pytest.mark.parametrize("fault", ["another parent", "other files"])
def test_an_acknowledged_commit_must_be_the_one_that_was_asked_for(
    vault, person, monkeypatch, fault
):
    write = vault.mirror.remote.write

    def unfaithful(branch, draft, *rest):
        if fault == "another parent":
            person.commit({"other.md": "x"})
            return write(branch, dataclasses.replace(draft, base=vault.head()), *rest)
        receipt = json.loads(draft.files[receipt_path("a")]) | {"files": []}
        files = {receipt_path("a"): json.dumps(receipt).encode()}
        return write(branch, dataclasses.replace(draft, files=files), *rest)

    monkeypatch.setattr(vault.mirror.remote, "write", unfaithful)
    assert said(save(vault, create(), request_id="a")) == ("undetermined", "altered")


def meanwhile(monkeypatch, action):
    """Runs `action` once, after the next plan is made and before it is used."""
    make_plan = writer.make_plan

    def plan_then_act(*arguments):
        monkeypatch.setattr(writer, "make_plan", make_plan)
        plan = make_plan(*arguments)
        action()
        return plan

    monkeypatch.setattr(writer, "make_plan", plan_then_act)


def test_no_attempt_follows_a_verdict_that_came_while_planning(vault, person, monkeypatch):
    base = vault.head()

    def conflict_then_rewind():
        person.commit({"other.md": "x"})
        assert vault.status("a").status == "conflict"
        person.force_push(base)

    meanwhile(monkeypatch, conflict_then_rewind)
    assert vault.write(request(base, create(), request_id="a")).status == "conflict"
    assert person.head() == base


def test_a_resend_sends_the_stored_bytes_whatever_this_release_would_make(vault, monkeypatch):
    sent = request(vault.head(), create())
    with offline(vault):
        vault.write(sent)
    monkeypatch.setattr(writer, "make_plan", None)
    assert said(vault.write(sent)) == ("committed", None)


@pytest.mark.parametrize("code", ["disk_full", "cache_unavailable"])
def test_a_fault_of_this_machine_does_not_reject_the_request(vault, monkeypatch, code):
    def fail():
        raise VaultError(code, "")

    sent = request(vault.head(), create())
    meanwhile(monkeypatch, fail)
    assert said(vault.write(sent)) == ("undetermined", code)
    assert said(vault.write(sent)) == ("committed", None)


def test_a_request_is_not_rejected_once_another_call_has_attempted_it(
    vault, vaults, remote, person, monkeypatch
):
    def attempt_and_fail():
        with monkeypatch.context() as patch, pytest.raises(Crash):
            patch.setattr(other.mirror.remote, "write", Mock(side_effect=Crash))
            other.write(sent)
        raise VaultError("no_change", "")

    sent, other = request(person.head(), create()), vaults(remote=remote)
    meanwhile(monkeypatch, attempt_and_fail)
    assert said(vault.write(sent)) == ("committed", None)


def test_a_narrower_launch_does_not_send_the_stored_links_of_a_move(vaults, remote, person):
    person.commit({"a.md": "a", "rules.md": "[[a]]"})
    wide = vaults(remote=remote, allow_restructure=True)
    sent = request(wide.head(), change("move", "a.md", to="b.md"))
    with offline(wide):
        wide.write(sent)
    narrow = vaults(remote=remote, allow_restructure=True, protect=["rules.md"])
    assert said(narrow.write(sent)) == ("undetermined", "protected")


def test_an_id_that_the_base_already_holds_is_never_sent_again(vault, vaults, remote, tmp_path):
    save(vaults(remote=remote, home=tmp_path / "laptop"), create("theirs.md"), request_id="a")
    assert said(save(vault, create(), request_id="a")) == ("rejected", "id_reused")
    assert types(vault, "a") == ["requested", "concluded", "untold", "told"]


def test_a_resend_and_a_reused_id_journal_no_second_request(vault):
    sent = request(vault.head(), create(), request_id="a")
    for again in (sent, sent, sent | {"reason": "Other"}):
        vault.write(again)
    assert types(vault, "a") == ["requested", "attempted", "acknowledged", "observed"]


def test_lost_answers_are_retried_four_times_with_growing_pauses(vault, monkeypatch):
    pauses = []
    monkeypatch.setattr(vault.mirror.remote, "write", lambda *_: Unanswered(detail="Lost."))
    monkeypatch.setattr(vault.mirror.clock, "sleep", pauses.append)
    assert said(save(vault, create(), request_id="a")) == ("undetermined", "in_doubt")
    assert (types(vault, "a").count("attempted"), pauses) == (4, [0.2, 0.4, 0.8])


def test_resuming_an_unknown_id_gives_its_status(vault):
    assert said(vault.resume("a")) == ("not_found", None)


def test_a_rejected_request_is_planned_and_concluded_once(
    vault, vaults, remote, person, monkeypatch
):
    def conclude_and_fail():
        with monkeypatch.context() as patch:
            patch.setattr(writer, "make_plan", Mock(side_effect=VaultError("no_change", "")))
            other.write(sent)
        raise VaultError("note_exists", "")

    sent, other = request(person.head(), create(), request_id="a"), vaults(remote=remote)
    meanwhile(monkeypatch, conclude_and_fail)
    assert said(vault.write(sent)) == ("rejected", "no_change")
    monkeypatch.setattr(writer, "make_plan", None)
    assert said(vault.write(sent)) == ("rejected", "no_change")
    assert types(vault, "a").count("concluded") == 1


def test_a_narrower_launch_gives_its_own_refusal_for_a_request_that_failed(vault, vaults, remote):
    sent = request("f" * 40, create())
    assert vault.write(sent).status == "conflict"
    assert said(vaults(remote=remote, read_only=True).write(sent)) == ("rejected", "read_only")

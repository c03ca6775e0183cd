"""The GitHub writer against each answer that GitHub is known to give."""

from datetime import UTC, datetime

import httpx
import pytest
from freezegun import freeze_time

from journal.events import RATE_LIMITED, STALE_HEAD, Acknowledged, Refused, Unanswered
from projector.remotes.github_errors import classify
from projector.remotes.remote import Draft, Unreachable
from tests.support.person import git
from tests.support.requests import create, request, save
from tests.support.schema import validate_against_github, validate_variables

RATE_LIMITS = ["primary_rate_limit", "primary_rate_limit_alt", "secondary_rate_limit"]
OID = "a" * 40


def commits(hub):
    return git("rev-list", "main", cwd=hub.repository).split()


def mutations(hub):
    return sum(document.startswith("mutation") for document in hub.documents)


def verdict(outcome):
    return outcome.status, outcome.code


def error(kind, message, path=("createCommitOnBranch",)):
    return {"type": kind, "message": message, "path": list(path)}


def classified(status, *errors, headers=None, **body):
    content = {"errors": errors, **body}
    return classify(httpx.Response(status, json=content, headers=headers), str)


@pytest.mark.parametrize(
    ("kind", "message", "cause"),
    [
        ("STALE_DATA", f'Expected branch to point to "{OID}" but it did not.', STALE_HEAD),
        ("FORBIDDEN", f"Ref refs/heads/main is at {OID} but expected {OID}", STALE_HEAD),
        ("NOT_FOUND", f"No commit exists with specified expectedHeadOid '{OID}'.", STALE_HEAD),
        ("NOT_FOUND", "Branch not found", "branch_not_found"),
        ("NOT_FOUND", "A path was requested for deletion which does not exist", "path_not_found"),
        ("NOT_FOUND", "Could not resolve to a Repository with the name", "repository_not_found"),
        ("FORBIDDEN", "Resource not accessible by personal access token", "forbidden"),
        ("FORBIDDEN", "Repository rule violations found\n\nNo.", "rule_violation"),
        ("BRANCH_PROTECTION_RULE_VIOLATION", "Anything", "branch_protected"),
        ("UNPROCESSABLE", "Repository was archived so is read-only", "archived"),
        ("RATE_LIMITED", "API rate limit exceeded", RATE_LIMITED),
        ("RATE_LIMIT", "API rate limit already exceeded", RATE_LIMITED),
        (None, "You have exceeded a secondary rate limit", RATE_LIMITED),
    ],
)
def test_a_known_error_is_a_refusal_only_alone_and_before_the_commit(kind, message, cause):
    known = error(kind, message)
    assert classified(200, known).cause == cause
    for doubtful in [
        classified(502, known),
        classified(200, known, error("UNHEARD_OF", "Something else")),
        classified(200, error(kind, message, ["createCommitOnBranch", "commit"])),
    ]:
        assert isinstance(doubtful, Unanswered)


@pytest.mark.parametrize(
    "response",
    [
        httpx.Response(200, json={"errors": [error("FORBIDDEN", "Something new")]}),
        httpx.Response(200, json={"errors": [error("NOT_FOUND", "Could not resolve file")]}),
        httpx.Response(200, json={"errors": [error("UNPROCESSABLE", "A path is taken")]}),
        httpx.Response(200, json={"errors": [error("INTERNAL", "Branch not found")]}),
        httpx.Response(200, json={"data": {"createCommitOnBranch": None}}),
        httpx.Response(200, json={"errors": "none"}),
        httpx.Response(200, json=[]),
        httpx.Response(200, content=b"\xff<html>"),
        httpx.Response(307, headers={"location": "/elsewhere"}),
        httpx.Response(403, json={"message": "Blocked"}),
        httpx.Response(409, json={"message": "Secret detected"}),
        httpx.Response(413),
        httpx.Response(502, json={"errors": [{"message": "Something went wrong"}]}),
        httpx.Response(504, json={"message": "We couldn't respond to your request in time"}),
    ],
)
def test_any_other_answer_leaves_doubt(response):
    assert isinstance(classify(response, str), Unanswered)


@pytest.mark.parametrize("status", [403, 429])
@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "7", "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}, 7),
        ({"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}, 1),
        ({"x-ratelimit-remaining": "9", "x-ratelimit-reset": "1"}, 60),
        ({"retry-after": "soon"}, 60),
    ],
)
def test_a_rate_limit_says_how_long_to_wait(status, headers, wait):
    with freeze_time("2026-03-16 09:00"):
        answer = classified(status, headers=headers, message="You hit a secondary rate limit.")
        assert (answer.retry_at - datetime.now(UTC)).total_seconds() == wait
    assert answer.cause == RATE_LIMITED


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("unauthorized", "unauthorized"),
        ("ruleset", "rule_violation"),
        ("branch_protection", "branch_protected"),
        ("archived", "archived"),
    ],
)
def test_a_refusal_is_rejected_without_a_retry(hub, github, fault, code):
    hub.inject(fault)
    assert verdict(save(github, create())) == ("rejected", code)
    assert (mutations(hub), len(commits(hub))) == (1, 1)


def test_a_revoked_token_is_not_tried_again(hub, github, monkeypatch):
    base = github.head()
    hub.requests.clear()
    monkeypatch.setenv("JOURNAL_TOKEN", "revoked")
    outcome = github.write(request(base, create()))
    assert verdict(outcome) == ("rejected", "unauthorized")
    assert "journal login" in outcome.message
    assert [method for method, _ in hub.requests] == ["POST", "GET"]


def test_what_is_missing_is_named(hub, github, vaults):
    def cause(vault, branch, files):
        draft = Draft(commits(hub)[0], "Subject", "", files, datetime.now(UTC))
        answer = vault.mirror.remote.write(branch, draft, vault.mirror.store, 30)
        assert isinstance(answer, Refused)
        return answer.cause

    other = vaults(remote="github:owner/other", github_api=hub.api)
    assert cause(other, "main", {"a.md": b""}) == "repository_not_found"
    assert cause(github, "other", {"a.md": b""}) == "branch_not_found"
    assert cause(github, "main", {"a.md": None}) == "path_not_found"


@pytest.mark.parametrize(
    ("fault", "attempts"),
    [("drop_reply", 1), ("bad_gateway_after_commit", 1), ("unknown_error", 1), ("bad_gateway", 2)],
)
@pytest.mark.sampled
def test_an_unclear_answer_ends_in_one_commit(hub, github, fault, attempts):
    base = github.head()
    hub.inject(fault)
    outcome = github.write(request(base, create()))
    assert verdict(outcome) == ("committed", None)
    assert (commits(hub), mutations(hub)) == ([outcome.commit, base], attempts)


def test_a_lost_reply_is_in_doubt_until_the_network_is_back(hub, github):
    hub.inject("drop_reply_then_down")
    outcome = save(github, create())
    assert verdict(outcome) == ("undetermined", "in_doubt")
    hub.down = False
    assert github.status(outcome.request_id).commit == commits(hub)[0]


@pytest.mark.parametrize("form", ["stale_data", "stale_forbidden"])
def test_a_stale_head_is_a_conflict_also_behind_a_lagging_fetch(hub, github, form):
    base = github.head()
    tree = f"{base}^{{tree}}"
    theirs = git("commit-tree", "-p", base, "-m", "Theirs", tree, cwd=hub.repository)
    git("update-ref", "refs/heads/main", theirs, cwd=hub.repository)
    hub.inject(form)
    hub.lag(2, base)
    assert verdict(github.write(request(base, create()))) == ("conflict", "stale_base")
    assert (commits(hub), mutations(hub)) == ([theirs, base], 1)


@pytest.mark.parametrize("fault", RATE_LIMITS)
def test_a_long_rate_limit_returns_at_once_with_the_time_to_come_back(hub, github, pauses, fault):
    hub.retry_after = 3600
    hub.inject(fault)
    began = datetime.now(UTC)
    outcome = save(github, create())
    assert verdict(outcome) == ("undetermined", "pending")
    assert (outcome.retry_at - began).total_seconds() > 3000
    assert (pauses, mutations(hub)) == ([], 1)


@pytest.mark.parametrize("fault", RATE_LIMITS)
def test_a_short_rate_limit_is_waited_out(hub, github, pauses, fault):
    hub.retry_after = 20
    hub.inject(fault)
    assert verdict(save(github, create())) == ("committed", None)
    assert (len(pauses), mutations(hub)) == (1, 2)
    assert pauses[0] > 5


def test_an_acknowledged_write_waits_for_a_lagging_fetch(hub, github, pauses):
    base = github.head()
    hub.lag(2, base)
    assert verdict(github.write(request(base, create()))) == ("committed", None)
    assert (len(pauses), mutations(hub)) == (2, 1)


def test_an_acknowledgement_alone_is_not_committed(hub, github):
    sent = request(github.head(), create())
    hub.lag(1000, sent["base_commit"])
    assert verdict(github.write(sent)) == ("undetermined", "unverified")
    hub.lag(0, None)
    assert verdict(github.write(sent)) == ("committed", None)
    assert mutations(hub) == 1


def test_a_refused_retry_does_not_reject_an_attempt_that_lands_late(hub, github):
    hub.inject("late", "unauthorized")
    outcome = save(github, create())
    assert verdict(outcome) == ("undetermined", "in_doubt")
    [landed] = hub.land_late()
    status = github.status(outcome.request_id)
    assert (status.status, status.commit) == ("committed", landed)


def test_a_late_attempt_cannot_land_after_its_retry(hub, github):
    hub.inject("late")
    assert save(github, create()).status == "committed"
    assert hub.land_late() == []


def test_silence_ends_in_doubt_and_a_resend_saves(hub, github, vaults):
    sent = request(github.head(), create())
    hasty = vaults(remote=hub.url, github_api=hub.api, timeout=1)
    hasty.mirror.remote.visibility(30)  # Otherwise nothing would be sent into the silence.
    hub.silent = True
    assert verdict(hasty.write(sent)) == ("undetermined", "in_doubt")
    hub.silent = False
    assert verdict(github.write(sent)) == ("committed", None)
    assert len(commits(hub)) == 2


def test_a_write_takes_at_most_four_requests(hub, github):
    base = github.head()
    hub.requests.clear()
    notes = [create(f"folder {number}/note.md") for number in range(20)]
    outcome = github.write(request(base, *notes))
    assert outcome.url == f"{hub.url.removesuffix('.git')}/commit/{commits(hub)[0]}"
    assert len(hub.requests) == 4
    save(github, create())
    assert len(hub.documents) - mutations(hub) == 1, "only the first asks for the visibility"


def test_privacy_is_asked_and_never_guessed(hub, github, monkeypatch):
    remote = github.mirror.remote
    assert remote.is_public(30) is False
    hub.private = False
    assert remote.is_public(30) is True
    monkeypatch.setenv("JOURNAL_TOKEN", "revoked")
    with pytest.raises(Unreachable) as failure:
        remote.is_public(30)
    assert failure.value.code == "unauthorized"
    monkeypatch.delenv("JOURNAL_TOKEN")
    hub.private = True
    assert remote.is_public(30) is False
    hub.down = True
    with pytest.raises(Unreachable):
        remote.is_public(30)


@pytest.mark.slow
def test_every_request_satisfies_githubs_schema(hub, github):
    remote, saved = github.mirror.remote, save(github, create())
    deletion = Draft(saved.commit, "Delete", "", {"note.md": None}, datetime.now(UTC))
    assert isinstance(remote.write("main", deletion, github.mirror.store, 30), Acknowledged)
    remote.is_public(30)
    assert len(hub.documents) == 4
    for document, variables in zip(hub.documents, hub.variables, strict=True):
        assert validate_against_github(document) == []
        assert validate_variables(document, variables) == []

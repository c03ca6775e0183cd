"""The GitHub stand-in does what the product's tests rely on."""

import base64
import gzip
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from dulwich.client import get_transport_and_path
from dulwich.repo import MemoryRepo

from tests.support.github import GitHubStandIn
from tests.support.person import GitError, Person, git
from tests.support.schema import validate_against_github, validate_variables

MUTATION = """
mutation($input: CreateCommitOnBranchInput!) {
    createCommitOnBranch(input: $input) { commit { oid } }
}"""
QUERY = """{
    repository(owner: "owner", name: "vault") {
        isPrivate isEmpty isArchived defaultBranchRef { name }
    }
}"""
REFS = "/info/refs?service=git-upload-pack"
# Building a TLS context takes longer than most of these tests.
TRUST_NOTHING = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@pytest.fixture
def hub(tmp_path):
    with GitHubStandIn(tmp_path / "github") as stand_in:
        yield stand_in


def connect(verify=TRUST_NOTHING):
    return httpx.Client(verify=verify, trust_env=False, timeout=30)


def head(hub):
    return git("rev-parse", "main", cwd=hub.repository)


def post(hub, document, variables=None, token=None, verify=TRUST_NOTHING, **options):
    with connect(verify) as client:
        return client.post(
            hub.api,
            json={"query": document, "variables": variables},
            headers={"Authorization": f"Bearer {token or hub.write_token}"},
            **options,
        )


def change(base, path="note.md", text="Text\n", **overrides):
    contents = base64.b64encode(text.encode("utf-8")).decode("ascii")
    return {
        "input": {
            "branch": {"repositoryNameWithOwner": "owner/vault", "branchName": "main"},
            "expectedHeadOid": base,
            "message": {"headline": "Subject", "body": "Body"},
            "fileChanges": {"additions": [{"path": path, "contents": contents}]},
            **overrides,
        }
    }


def outcome(reply):
    if reply.status_code != 200:
        return reply.status_code
    return reply.json()["errors"][0].get("type") if "errors" in reply.json() else "committed"


def with_token(hub, token):
    return hub.url.replace("://", f"://anyone:{token}@")


def test_a_mutation_is_a_commit_that_a_clone_sees(hub, tmp_path):
    base = head(hub)
    reply = post(hub, MUTATION, change(base, "Café/a b.md", "é\r\n"))
    person = Person(with_token(hub, hub.read_token), tmp_path / "clone")
    assert person.commits() == [reply.json()["data"]["createCommitOnBranch"]["commit"]["oid"], base]
    assert person.files() == ["Café/a b.md", "README.md"]
    assert person.read("Café/a b.md") == "é\r\n".encode()
    assert person.git("log", "-1", "--format=%B") == "Subject\n\nBody"
    assert git("for-each-ref", "--format=%(refname)", cwd=hub.repository) == "refs/heads/main"
    assert (hub.documents, len(hub.variables)) == ([MUTATION], 1)


def test_one_of_several_racing_mutations_wins(hub):
    base = head(hub)
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda text: post(hub, MUTATION, change(base, text=text)), "abcd")
    assert [outcome(reply) for reply in replies].count("committed") == 1


def test_refusals_change_nothing(hub):
    base = head(hub)
    elsewhere = {"repositoryNameWithOwner": "owner/other", "branchName": "main"}
    no_branch = {"repositoryNameWithOwner": "owner/vault", "branchName": "other"}
    for variables, token, words in [
        (change("1" * 40), None, "No commit exists"),
        (change(base, branch=no_branch), None, "Branch not found"),
        (change(base, branch=elsewhere), None, "Could not resolve"),
        (change(base, fileChanges={"deletions": [{"path": "x.md"}]}), None, "for deletion"),
        (change(base, "README.md/note.md"), None, "a file and a folder"),
        (change(base), hub.read_token, "not accessible"),
        (change(base), "wrong", "Bad credentials"),
    ]:
        assert words in post(hub, MUTATION, variables, token).text
    assert head(hub) == base


@pytest.mark.parametrize(
    ("fault", "expected", "lands"),
    [
        ("drop_reply", httpx.RemoteProtocolError, True),
        ("drop_reply_then_down", httpx.RemoteProtocolError, True),
        ("bad_gateway_after_commit", 502, True),
        ("bad_gateway", 502, False),
        ("stale_forbidden", "committed", True),
        ("primary_rate_limit", "RATE_LIMITED", False),
        ("primary_rate_limit_alt", "RATE_LIMIT", False),
        ("secondary_rate_limit", 403, False),
        ("unauthorized", 401, False),
        ("ruleset", "FORBIDDEN", False),
        ("branch_protection", "BRANCH_PROTECTION_RULE_VIOLATION", False),
        ("archived", "UNPROCESSABLE", False),
        ("unknown_error", "UNHEARD_OF", True),
    ],
)
def test_a_fault_gives_its_answer_and_commits_or_not(hub, fault, expected, lands):
    base = head(hub)
    hub.inject(fault)
    try:
        answer = outcome(post(hub, MUTATION, change(base)))
    except httpx.TransportError as error:
        answer = type(error)
    assert (answer, head(hub) != base) == (expected, lands)
    assert hub.down == (fault == "drop_reply_then_down")


def test_rate_limits_say_when_to_come_back(hub):
    hub.retry_after = 90
    hub.inject("primary_rate_limit", "secondary_rate_limit")
    primary, secondary = (post(hub, MUTATION, change(head(hub))).headers for _ in range(2))
    assert primary["x-ratelimit-remaining"] == "0"
    assert 60 < int(primary["x-ratelimit-reset"]) - time.time() <= 91
    assert secondary["retry-after"] == "90"


def test_a_stale_head_has_two_forms(hub):
    base = head(hub)
    post(hub, MUTATION, change(base))
    hub.inject("stale_forbidden")
    assert f"is at {head(hub)} but expected {base}" in post(hub, MUTATION, change(base)).text
    assert outcome(post(hub, MUTATION, change(base))) == "STALE_DATA"


def test_only_the_first_late_mutation_lands(hub):
    base = head(hub)
    hub.inject("late", "late")
    assert [outcome(post(hub, MUTATION, change(base, text=text))) for text in "ab"] == [504, 504]
    assert head(hub) == base
    assert hub.land_late() == [head(hub)]
    assert hub.land_late() == []


@pytest.mark.parametrize(("fault", "kept"), [("silence", 0), ("late_silent", 1)])
def test_a_silent_fault_never_answers(hub, fault, kept):
    hub.inject(fault)
    with pytest.raises(httpx.ReadTimeout):
        post(hub, MUTATION, change(head(hub)), timeout=0.5)
    assert len(hub.land_late()) == kept


def test_a_held_mutation_waits_for_its_release(hub):
    base = head(hub)
    hub.inject("hold")
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(post, hub, MUTATION, change(base))
        assert hub.held.wait(30)
        assert head(hub) == base
        hub.release()
        assert head(hub) != base
        assert outcome(reply.result()) == "committed"


def test_down_and_silent_reach_a_connection_that_is_already_open(hub):
    with connect() as client:
        assert client.get(hub.url + REFS).status_code == 401
        hub.down = True
        with pytest.raises(httpx.RemoteProtocolError):
            client.get(hub.url + REFS)
        hub.down = False
        assert client.get(hub.url + REFS).status_code == 401
        hub.silent = True
        with pytest.raises(httpx.ReadTimeout):
            client.get(hub.url + REFS, timeout=0.1)
        hub.silent = False
        assert client.get(hub.url + REFS).status_code == 401


@pytest.mark.parametrize("version", [0, 2])
def test_lagging_fetches_get_the_old_commit(hub, version):
    base = head(hub)
    post(hub, MUTATION, change(base))
    hub.lag(2, base)
    seen = []
    for _ in range(3):
        client, path = get_transport_and_path(with_token(hub, hub.read_token))
        mirror = MemoryRepo()
        commit = client.fetch(path, mirror, protocol_version=version).refs[b"refs/heads/main"]
        seen.append(mirror[commit].id.decode("ascii"))
    assert seen == [base, base, head(hub)]


def test_git_takes_basic_credentials_and_pushes_need_the_write_token(hub, tmp_path):
    with connect() as client:
        bearer = {"Authorization": f"Bearer {hub.write_token}"}
        assert client.get(hub.url + REFS, headers=bearer).status_code == 401
        other = hub.url.replace("vault", "other") + REFS
        assert client.get(other, auth=("anyone", hub.read_token)).status_code == 404
    with pytest.raises(GitError, match="403"):
        Person(with_token(hub, hub.read_token), tmp_path / "reader").commit({"a.md": "A"})
    writer = Person(with_token(hub, hub.write_token), tmp_path / "writer")
    assert writer.commit({"a.md": "A"}) == head(hub)


def test_request_bodies_may_be_chunked_and_compressed(hub):
    body = gzip.compress(b"0014command=ls-refs\n0000")
    with connect() as client:
        reply = client.post(
            f"{hub.url}/git-upload-pack",
            content=iter([body[:9], body[9:]]),
            auth=("anyone", hub.read_token),
            headers={
                "Content-Type": "application/x-git-upload-pack-request",
                "Content-Encoding": "gzip",
                "Git-Protocol": "version=2",
            },
        )
    assert f"{head(hub)} refs/heads/main" in reply.text


def test_an_empty_repository_over_tls(tmp_path):
    with GitHubStandIn(tmp_path, empty=True, tls=True) as hub:
        with pytest.raises(httpx.ConnectError):
            post(hub, QUERY)
        reply = post(hub, QUERY, verify=ssl.create_default_context(cafile=hub.ca_file))
    assert reply.json()["data"]["repository"] == {
        "isPrivate": True,
        "isEmpty": True,
        "isArchived": False,
        "defaultBranchRef": None,
    }


def test_a_person_starts_reverts_and_rewinds_a_vault(tmp_path):
    with GitHubStandIn(tmp_path / "github", empty=True) as hub:
        person = Person(hub.repository, tmp_path / "person")
        assert (person.head(), person.files(), person.commits()) == ("", [], [])
        first = person.commit({"a.md": "A"})
        second = person.commit({"a.md": None, "b.md": b"\xff"})
        witness = Person(hub.repository, tmp_path / "witness")
        assert [person.revert(second), second, first] == witness.commits()
        assert witness.files() == ["a.md"]
        person.force_push(first)
        assert witness.commits() == [first]


@pytest.mark.slow
def test_githubs_schema_judges_documents_and_variables(tmp_path):
    assert validate_against_github(MUTATION) == validate_against_github(QUERY) == []
    assert validate_against_github("{ viewer { noSuchField } }")
    assert validate_against_github("{")
    assert validate_variables(MUTATION, change("1" * 40)) == []
    assert validate_variables(MUTATION, change("1" * 40, message={"subject": "Wrong key"}))
    with GitHubStandIn(tmp_path, validate=True) as hub:
        assert outcome(post(hub, MUTATION, change(head(hub)))) == "committed"
        # Only GitHub's schema knows the type that this message names.
        assert "type 'User'" in post(hub, "{ viewer { noSuchField } }").text

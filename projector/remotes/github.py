"""GitHub: written with GraphQL `createCommitOnBranch`; read, and written in bulk, with Git."""

import base64
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx

from journal.errors import VaultError
from journal.events import RATE_LIMITED, Acknowledged, Answer, Refused, Unanswered, Unsent
from journal.request import COMMIT_ID, MAX_CHANGES
from projector.git.store import Store
from projector.plumbing.clock import Clock
from projector.remotes.address import Address
from projector.remotes.github_errors import classify
from projector.remotes.remote import (
    PUBLIC,
    Cargo,
    Declined,
    Draft,
    Remote,
    Unreachable,
    Visibility,
    public_warning,
)
from projector.remotes.web import CONNECT_ERRORS, HTTP_ERRORS, LOGIN_ADVICE, Web

# Selects only the ID: resolving anything more can fail after the commit was made.
CREATE_COMMIT = """mutation($input: CreateCommitOnBranchInput!) {
  createCommitOnBranch(input: $input) { commit { oid } }
}"""
VISIBILITY = """query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { visibility }
}"""
NAME = VISIBILITY.replace("visibility", "nameWithOwner")
# GitHub's documented pace for mutations, and its limits on creating content.
PACE = ((1, 1.0), (80, 60.0), (500, 3600.0))
PUSHES_A_MINUTE = 6
"""What GitHub recommends for one repository. It does not say whether the API's commits count."""
_MOST_API_FILES = MAX_CHANGES + 1
"""With the receipt. The API ends a call after ten seconds, so larger commits are pushed."""
RECHECK_SECONDS = 600
"""How long a repository that was seen not to be public is taken to stay so."""

_VISIBILITIES: dict[str, Visibility] = {
    "PUBLIC": "public",
    "INTERNAL": "internal",
    "PRIVATE": "private",
}


class GitHubRemote(Remote):
    """Sends nothing to a public repository, unless `may_publish` says so."""

    def __init__(
        self,
        address: Address,
        api: str,
        git: Remote,
        web: Web,
        clock: Clock,
        may_publish: Callable[[], bool],
        pushes: bool = False,
    ) -> None:
        """With `pushes`, it writes with Git instead of the API, and so needs no token."""
        if address.repository.count("/") != 1:
            raise VaultError("invalid_settings", "A GitHub remote's path must be OWNER/REPO.")
        self.name = git.name
        self.pace, self.pushes_a_minute, self.push_limit = PACE, PUSHES_A_MINUTE, git.push_limit
        self._address = address
        self._api = api
        self._git = git
        self._web = web
        self._clock = clock
        self._may_publish = may_publish
        self._pushes = pushes
        self._private_until = -math.inf

    def fetch(
        self, branch: str | None, store: Store, known: Sequence[str], patience: float
    ) -> tuple[str, str | None]:
        return self._git.fetch(branch, store, known, patience)

    def push(self, branch: str, old: str | None, new: str, cargo: Cargo, patience: float) -> Answer:
        # A push without objects only tests the access.
        held = self.held_back(patience) if cargo.count else None
        return held or self._git.push(branch, old, new, cargo, patience)

    def write(self, branch: str, draft: Draft, store: Store, patience: float) -> Answer:
        if self._pushes or draft.base is None:  # The API cannot start a branch.
            return super().write(branch, draft, store, patience)
        try:
            self._token(True)  # Fails before any request is made if there is no token.
        except Declined as error:
            return Refused(cause=error.code, detail=error.message)
        if len(draft.files) > _MOST_API_FILES:
            answer = super().write(branch, draft, store, patience)
            # A rule may ask for signed commits, or the SSH key may only read. The API can do both.
            if not (isinstance(answer, Refused) and answer.cause in ("push_declined", "forbidden")):
                return answer
        return self._create_commit(branch, draft, patience)

    def _create_commit(self, branch: str, draft: Draft, patience: float) -> Answer:
        files = draft.files.items()
        commit = {
            "branch": {"repositoryNameWithOwner": self._address.repository, "branchName": branch},
            "expectedHeadOid": draft.base,
            "message": {"headline": draft.subject, "body": draft.body},
            "fileChanges": {
                "additions": [
                    {"path": path, "contents": base64.b64encode(data).decode()}
                    for path, data in files
                    if data is not None
                ],
                "deletions": [{"path": path} for path, data in files if data is None],
            },
        }
        try:
            if held := self.held_back(patience):
                return held
            response = self._post(CREATE_COMMIT, {"input": commit}, True, patience)
        except Declined as error:
            return Refused(cause=error.code, detail=error.message)
        except Unreachable as error:
            return Unsent(detail=error.message)
        except HTTP_ERRORS as error:
            kind = Unsent if isinstance(error, CONNECT_ERRORS) else Unanswered
            return kind(detail=f"No answer from GitHub: {self._web.quote(error)}.")
        oid = _field(response, "createCommitOnBranch", "commit", "oid")
        if isinstance(oid, str) and COMMIT_ID.fullmatch(oid):
            return Acknowledged(commit=oid)
        return self._failure(response)

    def commit_url(self, commit: str) -> str:
        return f"{self._address.web_url}/commit/{commit}"

    def visibility(self, patience: float) -> Visibility:
        asked, found = self._clock.monotonic(), self._visibility(patience)
        self._private_until = -math.inf if found == "public" else asked + RECHECK_SECONDS
        return found

    def token_expiry(self, patience: float) -> datetime | None:
        if not self._web.token(self._api, False):
            return None
        headers = self._ask(VISIBILITY, patience).headers
        named = headers.get("github-authentication-token-expiration", "").replace("UTC", "+0000")
        with suppress(ValueError):
            expiry = datetime.strptime(named, "%Y-%m-%d %H:%M:%S %z")
            # For a time, GitHub gave fine-grained tokens the time of the request instead.
            return expiry if expiry > datetime.now(UTC) + timedelta(minutes=5) else None
        return None

    def is_renamed(self, patience: float) -> bool:
        name = _field(self._ask(NAME, patience), "repository", "nameWithOwner")
        return str(name).lower() != self._address.repository.lower()

    def limited_until(self) -> datetime | None:
        return self._web.limits.until("write")

    def close(self) -> None:
        self._git.close()
        self._web.close()

    def held_back(self, patience: float) -> Refused | Unsent | None:
        """Checks visibility before anything is sent. A refusal says nothing of earlier attempts."""
        if self._clock.monotonic() < self._private_until or self._may_publish():
            return None
        try:
            if self.visibility(patience) != "public":
                return None
        except Declined as error:
            return Refused(cause=error.code, detail=error.message, retry_at=error.retry_at)
        except Unreachable as error:
            unknown = f"It was not sent, since {self.name} may be public and could not be asked."
            return Unsent(detail=f"{unknown} {error.message}")
        return Refused(cause=PUBLIC, detail=public_warning(self.name))

    def _visibility(self, patience: float) -> Visibility:
        if not self._web.token(self._api, False):
            return "public" if self._readable_by_anyone(patience) else "not public"
        # `isPrivate` is true for an internal repository too.
        said = str(_field(self._ask(VISIBILITY, patience), "repository", "visibility"))
        if said not in _VISIBILITIES:
            raise Unreachable(f"GitHub gave its visibility as {self._web.quote(said)}.")
        return _VISIBILITIES[said]

    def _ask(self, query: str, patience: float) -> httpx.Response:
        if until := self.limited_until():
            raise Declined("GitHub is limiting requests. Try again later.", RATE_LIMITED, until)
        owner, name = self._address.repository.split("/")
        try:
            response = self._post(query, {"owner": owner, "name": name}, False, patience)
        except HTTP_ERRORS as error:
            raise self._unreachable(error) from error
        if _field(response, "repository"):
            return response
        failure = self._failure(response)
        if isinstance(failure, Refused):
            raise Declined(failure.detail, failure.cause, failure.retry_at)
        raise Unreachable(failure.detail)

    def _failure(self, response: httpx.Response) -> Refused | Unanswered:
        failure = classify(response, self._web.quote)
        if isinstance(failure, Refused) and failure.retry_at:
            self._web.limits.hold("write", failure.retry_at)
        return failure

    def _unreachable(self, error: Exception) -> Unreachable:
        return Unreachable(f"Cannot reach GitHub: {self._web.quote(error)}.")

    def _readable_by_anyone(self, patience: float) -> bool:
        url = f"{self._address.web_url}.git/info/refs?service=git-upload-pack"
        try:
            response = self._web.client(url).get(url, timeout=patience)
        except HTTP_ERRORS as error:
            raise self._unreachable(error) from error
        if response.status_code not in (200, 401, 404):
            raise Unreachable(f"{self.name} answered HTTP {response.status_code}.")
        return response.status_code == 200

    def _token(self, writing: bool) -> str:
        if token := self._web.token(self._api, writing):
            return token
        missing = f"There is no token that may write. {LOGIN_ADVICE}"
        raise Declined(self._web.explained(self._api, missing), "unauthorized")

    def _post(
        self, query: str, variables: dict[str, Any], writing: bool, patience: float
    ) -> httpx.Response:
        token = self._token(writing)
        return self._web.client(self._api).post(
            self._api,
            json={"query": query, "variables": variables},
            headers={"Authorization": f"Bearer {token}"},
            timeout=patience,
        )


def _field(response: httpx.Response, *names: str) -> object:
    try:
        value = response.json()["data"]
        for name in names:
            value = value[name]
    except (ValueError, LookupError, TypeError):
        return None
    return value

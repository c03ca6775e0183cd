"""GitHub: written with GraphQL `createCommitOnBranch`, read and bulk-pushed with Git."""

import base64
from collections.abc import Sequence
from typing import Any

import httpx

from journal.errors import VaultError
from journal.events import Acknowledged, Answer, Refused, Unanswered, Unsent
from journal.request import COMMIT_ID
from projector.git.store import Store
from projector.remotes.address import Address
from projector.remotes.github_errors import classify
from projector.remotes.remote import Cargo, Declined, Draft, Remote, Unreachable
from projector.remotes.web import CONNECT_ERRORS, LOGIN_ADVICE, Web

# Selects only the ID: resolving anything more can fail after the commit was made.
CREATE_COMMIT = """mutation($input: CreateCommitOnBranchInput!) {
  createCommitOnBranch(input: $input) { commit { oid } }
}"""
PRIVACY = """query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { isPrivate }
}"""


class GitHubRemote(Remote):
    def __init__(self, address: Address, api: str, git: Remote, web: Web) -> None:
        if address.repository.count("/") != 1:
            raise VaultError("invalid_settings", "A GitHub remote's path must be OWNER/REPO.")
        self.name = address.name
        self._address = address
        self._api = api
        self._git = git
        self._web = web

    def fetch(
        self, branch: str | None, store: Store, known: Sequence[str], timeout: float
    ) -> tuple[str, str | None]:
        return self._git.fetch(branch, store, known, timeout)

    def push(self, branch: str, old: str | None, new: str, cargo: Cargo, timeout: float) -> Answer:
        return self._git.push(branch, old, new, cargo, timeout)

    def write(self, branch: str, draft: Draft, store: Store, timeout: float) -> Answer:
        if draft.base is None:
            return super().write(branch, draft, store, timeout)  # The API cannot start a branch.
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
            response = self._post(CREATE_COMMIT, {"input": commit}, True, timeout)
        except Declined as error:
            return Refused(cause=error.code, detail=error.message)
        except Unreachable as error:
            return Unsent(detail=error.message)
        except httpx.HTTPError as error:
            kind = Unsent if isinstance(error, CONNECT_ERRORS) else Unanswered
            return kind(detail=f"No answer from GitHub: {self._web.quote(error)}.")
        oid = _field(response, "createCommitOnBranch", "commit", "oid")
        if isinstance(oid, str) and COMMIT_ID.fullmatch(oid):
            return Acknowledged(commit=oid)
        return classify(response, self._web.quote)

    def commit_url(self, commit: str) -> str:
        return f"{self._address.web_url}/commit/{commit}"

    def is_public(self, timeout: float) -> bool:
        owner, name = self._address.repository.split("/")
        try:
            if not self._web.token(self._api, False):
                return self._readable_by_anyone(timeout)
            response = self._post(PRIVACY, {"owner": owner, "name": name}, False, timeout)
        except httpx.HTTPError as error:
            raise Unreachable(f"Cannot reach GitHub: {self._web.quote(error)}.") from error
        private = _field(response, "repository", "isPrivate")
        if isinstance(private, bool):
            return not private
        failure = classify(response, self._web.quote)
        cause = failure.cause if isinstance(failure, Refused) else "unreachable"
        raise Unreachable(failure.detail, cause)

    def close(self) -> None:
        self._git.close()
        self._web.close()

    def _readable_by_anyone(self, timeout: float) -> bool:
        url = f"{self._address.web_url}.git/info/refs?service=git-upload-pack"
        response = self._web.client(url).get(url, timeout=timeout)
        if response.status_code not in (200, 401, 404):
            raise Unreachable(f"{self.name} answered HTTP {response.status_code}.")
        return response.status_code == 200

    def _post(
        self, query: str, variables: dict[str, Any], writing: bool, timeout: float
    ) -> httpx.Response:
        token = self._web.token(self._api, writing)
        if token is None:
            raise Declined(f"There is no token that may write. {LOGIN_ADVICE}", "unauthorized")
        return self._web.client(self._api).post(
            self._api,
            json={"query": query, "variables": variables},
            headers={"Authorization": f"Bearer {token}"},
            timeout=timeout,
        )


def _field(response: httpx.Response, *names: str) -> object:
    try:
        value = response.json()["data"]
        for name in names:
            value = value[name]
    except (ValueError, LookupError, TypeError):
        return None
    return value

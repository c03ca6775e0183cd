"""Git over HTTPS, with dulwich speaking the protocol and httpx carrying it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import httpx
from dulwich.client import GitClient

from journal.events import RATE_LIMITED
from projector.git.overrides import Body, http_client
from projector.remotes.address import Address
from projector.remotes.remote import Declined, Unreachable
from projector.remotes.smart import SmartRemote
from projector.remotes.web import LOGIN_ADVICE, Web, retry_at


class HttpRemote(SmartRemote):
    def __init__(self, address: Address, web: Web) -> None:
        self.name = address.name
        self._url = address.url
        self._web = web

    @contextmanager
    def connect(self, writing: bool, timeout: float) -> Iterator[tuple[GitClient, str]]:
        token = self._web.token(self._url, writing)
        # Git hosts take a token as the password of any user; GitHub does not take Bearer here.
        auth = ("x-access-token", token) if token else None
        try:
            with ExitStack() as responses:

                def send(url: str, headers: dict[str, str] | None, data: Any) -> Body:
                    method = "GET" if data is None else "POST"
                    stream = self._web.client(url).stream(
                        method, url, headers=headers, content=data, auth=auth, timeout=timeout
                    )
                    response = self._checked(responses.enter_context(stream), writing)
                    return Body(response.headers["content-type"], response.iter_bytes())

                yield http_client(self._url, send), ""
        except httpx.HTTPError as error:
            raise Unreachable(f"Cannot reach {self.name}: {self._web.quote(error)}.") from error

    def close(self) -> None:
        self._web.close()

    def _checked(self, response: httpx.Response, writing: bool) -> httpx.Response:
        status = response.status_code
        if status == 200:
            if not response.headers.get("content-type", "").startswith("application/x-git-"):
                raise Unreachable(f"{self.name} did not answer as a Git server. Check the URL.")
            return response
        if status == 401:
            raise Declined(f"{self.name} refused the token (401). {LOGIN_ADVICE}", "unauthorized")
        if status == 429 or (status == 403 and "retry-after" in response.headers):
            until = retry_at(response.headers)
            raise Declined(f"{self.name} is limiting requests.", RATE_LIMITED, until)
        if status == 403:
            access = "write to" if writing else "read"
            raise Declined(
                f"The token may not {access} {self.name} (403). {LOGIN_ADVICE}", "forbidden"
            )
        if status == 404:
            raise Declined(
                f"{self.name} does not exist, or the token cannot see it (404). Check both.",
                "repository_not_found",
            )
        if response.is_redirect:
            target = self._web.quote(response.headers.get("location", "").partition("/info/")[0])
            raise Unreachable(
                f"{self.name} redirects to {target}. If the repository moved there, use that "
                "as the remote.",
                lasting=True,
            )
        raise Unreachable(f"{self.name} answered HTTP {status}.")

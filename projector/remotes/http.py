"""Git over HTTPS, with dulwich speaking the protocol and httpx carrying it."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import Any
from urllib.parse import urljoin

import httpx
from dulwich.client import GitClient

from journal.events import RATE_LIMITED
from projector.git.overrides import Body, http_client
from projector.plumbing.wording import shell_word
from projector.remotes.address import Address
from projector.remotes.rate_limits import retry_at
from projector.remotes.remote import MOVED, Declined, Unreachable, sso_advice
from projector.remotes.smart import SmartRemote
from projector.remotes.web import HTTP_ERRORS, LOGIN_ADVICE, Web, sso_link


class HttpRemote(SmartRemote):
    def __init__(self, address: Address, web: Web) -> None:
        self.name = address.name
        self._url = address.url
        self._web = web

    @contextmanager
    def connect(self, writing: bool, patience: float) -> Iterator[tuple[GitClient, str]]:
        if not writing and (until := self._web.limits.until("read")):
            raise self._limited(until)
        token = self._web.token(self._url, writing)
        # Git hosts take a token as the password of any user; GitHub does not take Bearer here.
        auth = ("x-access-token", token) if token else None
        try:
            with ExitStack() as responses:

                def send(url: str, headers: dict[str, str] | None, data: Any) -> Body:
                    method = "GET" if data is None else "POST"
                    stream = self._web.client(url).stream(
                        method, url, headers=headers, content=data, auth=auth, timeout=patience
                    )
                    response = self._checked(responses.enter_context(stream), writing, bool(token))
                    return Body(response.headers["content-type"], response.iter_bytes())

                yield http_client(self._url, send), ""
        except HTTP_ERRORS as error:
            raise Unreachable(f"Cannot reach {self.name}: {self._web.quote(error)}.") from error

    def close(self) -> None:
        self._web.close()

    def limited_until(self) -> datetime | None:
        return self._web.limits.until("write")

    def quote(self, said: object) -> str:
        return self._web.quote(said)

    def _checked(self, response: httpx.Response, writing: bool, has_token: bool) -> httpx.Response:
        status = response.status_code
        if status == 200:
            if not response.headers.get("content-type", "").startswith("application/x-git-"):
                raise Unreachable(f"{self.name} did not answer as a Git server. Check the URL.")
            return response
        said = self._reason(response)
        if status == 401:
            fault = "refused the token" if has_token else "needs a token"
            raise self._declined(f"{self.name} {fault} (401). {LOGIN_ADVICE}", "unauthorized")
        limited = "retry-after" in response.headers or "rate limit" in said.lower()
        if status == 429 or (status == 403 and limited):
            until = retry_at(response.headers)
            self._web.limits.hold("write" if writing else "read", until)
            raise self._limited(until)
        if status == 403:
            access = "write to" if writing else "read"
            advice = sso_advice(
                said, self.quote(link) if (link := sso_link(response.headers)) else ""
            )
            raise self._declined(
                f"The token may not {access} {self.name} (403).{said} {advice or LOGIN_ADVICE}",
                "forbidden",
            )
        if status == 404:
            raise self._declined(
                f"{self.name} does not exist, or the token cannot see it (404). Check both.",
                "repository_not_found",
            )
        if response.is_redirect:
            location = urljoin(str(response.url), response.headers.get("location", ""))
            target, service = re.subn(r"/(info/refs|git-\w+-pack)\b.*", "", location)
            target = self.quote(target)
            if service:
                move = f"If it was renamed or transferred, run `journal init {shell_word(target)}`."
                raise Declined(f"{self.name} redirects to {target}. {move}", MOVED)
            raise Unreachable(f"{self.name} redirects to {target}. Check the URL.", lasting=True)
        raise Unreachable(f"{self.name} answered HTTP {status}.{said}")

    def _declined(self, message: str, code: str) -> Declined:
        return Declined(self._web.explained(self._url, message), code)

    def _reason(self, response: httpx.Response) -> str:
        """A plain-text body, which Git too shows to its user."""
        if not response.headers.get("content-type", "").startswith("text/plain"):
            return ""
        with suppress(*HTTP_ERRORS):
            if text := next(response.iter_text(4000), "").strip():
                return f" It said: {self.quote(text)}."
        return ""

    def _limited(self, until: datetime) -> Declined:
        message = f"{self.name} is limiting requests until {until:%Y-%m-%d %H:%M:%S} UTC."
        return Declined(message, RATE_LIMITED, until)

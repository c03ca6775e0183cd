"""Finds credentials of known formats. Nothing is guessed from entropy, and nothing is sent."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

_PRIVATE_KEY = "private key"
# How each kind starts. Most texts have none of these, and then the rules are never loaded.
_STARTS = {
    "GitHub token": ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    "AWS access key": ("AKIA", "ASIA", "ABIA", "ACCA"),
    "AWS secret key": ("aws_secret", "AWS_SECRET"),
    "Anthropic key": ("sk-ant-",),
    "OpenAI key": ("sk-",),
    "Slack token": ("xox", "xapp-", "https://hooks.slack.com/"),
    "Stripe key": ("sk_live_", "rk_live_"),
    _PRIVATE_KEY: ("-----BEGIN ", "---- BEGIN "),
}
# A rule sees this much from such a start, which keeps the search linear.
_WINDOW = 600
_PLACEHOLDER = re.compile(r"(?i)(.)\1{7}|example|your[-_]|redacted|placeholder")
# What a quote, a JSON string or an encrypted key's headers put between a key's lines.
_KEY_LAYOUT = re.compile(r"(?:Proc-Type|DEK-Info|Version|Comment):[^\r\n\\]*|\\[rn]|[>\s\"]")
_KEY_BODY = re.compile(r"-+BEGIN[A-Z0-9]{0,20}PRIVATEKEY(?:BLOCK)?-+([A-Za-z0-9+/]{40,400})")


class Secret(NamedTuple):
    kind: str
    line: int
    value: str
    """Only for telling whether another text holds the same one. Never shown."""

    def __repr__(self) -> str:
        return f"a credential ({self.kind}) on line {self.line}"


def find_secrets(text: str) -> list[Secret]:
    found, line, counted_to = [], 1, 0
    for at, kind in sorted(_starts(text)):
        value = _value(kind, text[at : at + _WINDOW])
        if value and (kind == _PRIVATE_KEY or not _PLACEHOLDER.search(value)):
            line, counted_to = line + text.count("\n", counted_to, at), at
            found.append(Secret(kind, line, value))
    return found


def find_token(text: str, tokens: Collection[str]) -> Secret | None:
    """One of the vault's own tokens, whatever its format."""
    for token in tokens:
        # A very short one would match ordinary words.
        if len(token) >= 8 and (at := text.find(token)) >= 0:
            return Secret("this vault's own token", text.count("\n", 0, at) + 1, token)
    return None


def _starts(text: str) -> Iterator[tuple[int, str]]:
    for kind, starts in _STARTS.items():
        for start in starts:
            at = -1
            while (at := text.find(start, at + 1)) >= 0:
                before = text[max(at - 2, 0) : at]
                within_word = before[-1:].isascii() and before[-1:].isalnum()
                if not within_word or before in (r"\n", r"\t"):
                    yield at, kind


def _value(kind: str, window: str) -> str | None:
    if kind == _PRIVATE_KEY:
        # The first line alone, as a manual quotes it, is no key.
        key = _KEY_BODY.match(_KEY_LAYOUT.sub("", window))
        return key[1] if key and len(set(key[1])) > 8 else None
    # The library takes a Korean particle after a token for part of the same word.
    window = window.encode("ascii", "replace").decode()
    if kind == "Slack token":
        window = re.split(r"[^\w:/.-]", window, maxsplit=1)[0]
        if len(window) < 30:
            return None
    matches = (rule.match(window) for rule in _rules(kind))
    return next((match[0] for match in matches if match), None)


@cache
def _rules(kind: str) -> Sequence[re.Pattern[str]]:
    """The library's rules, and ours for the formats that it lacks."""
    if kind == "Anthropic key":
        return [re.compile(r"sk-ant-[a-z]{2,8}\d\d-[\w-]{32,}")]
    if kind == "OpenAI key":
        return [
            re.compile(r"sk-[\w-]{20,200}T3BlbkFJ[\w-]{20,}|sk-(?:proj|svcacct|admin)-\w[\w-]{47,}")
        ]

    # Importing it takes longer than a write.
    from detect_secrets.plugins.aws import AWSKeyDetector
    from detect_secrets.plugins.github_token import GitHubTokenDetector
    from detect_secrets.plugins.slack import SlackDetector
    from detect_secrets.plugins.stripe import StripeDetector

    library: dict[str, Sequence[re.Pattern[str]]] = {
        "GitHub token": [*GitHubTokenDetector.denylist, re.compile(r"github_pat_\w{82}")],
        "AWS access key": AWSKeyDetector.denylist,
        "AWS secret key": AWSKeyDetector.denylist,
        "Slack token": [*SlackDetector.denylist, re.compile(r"xapp-\d-\w+-\d+-[0-9a-f]{32,}")],
        "Stripe key": StripeDetector.denylist,
    }
    return library[kind]

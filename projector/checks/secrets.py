"""Finds credentials of known formats. Nothing is guessed from entropy, and nothing is sent."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

_PRIVATE_KEY, _PASSWORD = "private key", "password in a URL"
# Each kind: the ways in which it starts, and what follows. Searching for the starts is fast.
_FORMATS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"\w{36,}"),
    ("GitHub token", ("github_pat_",), r"\w{82}"),
    ("GitLab token", ("glpat-", "gldt-", "glrt-", "glptt-", "gloas-"), r"[\w-]{20,}"),
    ("Google key", ("AIza",), r"[\w-]{35}"),
    ("Google key", ("GOCSPX-",), r"[\w-]{28}"),
    ("Google key", ("ya29.",), r"[\w.-]{50,}"),
    ("npm token", ("npm_",), r"[A-Za-z0-9]{36}"),
    ("PyPI token", ("pypi-AgE",), r"[\w-]{50,}"),
    ("Hugging Face token", ("hf_",), r"[A-Za-z0-9]{34}"),
    ("AWS access key", ("AKIA", "ASIA", "ABIA", "ACCA"), r"[A-Z0-9]{16}\b"),
    ("AWS secret key", ("aws_secret", "AWS_SECRET"), r"\w{0,20}\W{1,8}[A-Za-z0-9/+]{40}\b"),
    ("Anthropic key", ("sk-ant-",), r"[a-z]{2,8}\d\d-[\w-]{32,}"),
    (
        "OpenAI key",
        ("sk-",),
        r"[\w-]{20,200}T3BlbkFJ[\w-]{20,}|(?:proj|svcacct|admin)-\w[\w-]{47,}",
    ),
    ("Slack token", ("xox",), r"[abeoprs]-(?:\d+-)+[A-Za-z0-9]{16,}"),
    ("Slack token", ("xapp-",), r"\d-\w+-\d+-[0-9a-f]{32,}"),
    ("Slack token", ("https://hooks.slack.com/",), r"services/T\w+/B\w+/\w{16,}"),
    ("Stripe key", ("sk_live_", "rk_live_"), r"[A-Za-z0-9]{24,}"),
    (_PRIVATE_KEY, ("-----BEGIN ", "---- BEGIN "), ""),
    # Digits and then punctuation are a port at the end of an address.
    (_PASSWORD, ("://",), r"[\w.%+~@-]*:(?!\d+[,;)\]])((?:(?![/?#\"`\\])[!-~])+)@[\w\[]"),
)
# A rule sees this much from such a start, which keeps the search linear.
_WINDOW = 600
# It ends in a letter or digit, but starts no word.
_ESCAPE = re.compile(r"(\\[nrt]|%[0-9A-Fa-f]{2})$")
_PLACEHOLDER = re.compile(r"(?i)(.)\1{7}|example|your[-_]|redacted|placeholder")
# What manuals, templates and local set-ups write where the password goes.
_NO_PASSWORD = re.compile(
    r"(?i)(my|db|user|your)?[-_]?(pass(word|wd)?|pwd?|p|secret|token|(api[-_]?)?key)|changeme"
    r"|postgres|root|admin|guest|test|(?-i:[A-Z]+(_[A-Z]+)+|\$[A-Z_]+)|\$\{.*\}|\$\(.*\)"
    r"|<.*>|\{.*\}|\[.*\]|%s|%\w+%|[*.x]+"
)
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
    for at, kind, value in sorted(_matches(text)):
        line, counted_to = line + text.count("\n", counted_to, at), at
        found.append(Secret(kind, line, value))
    return found


def without_secrets(text: str) -> str:
    for secret in find_secrets(text):
        text = text.replace(secret.value, f"({secret.kind})")
    return text


def find_token(text: str, tokens: Collection[str]) -> Secret | None:
    """One of the vault's own tokens, whatever its format."""
    for token in tokens:
        # A very short one would match ordinary words.
        if len(token) >= 8 and (at := text.find(token)) >= 0:
            return Secret("this vault's own token", text.count("\n", 0, at) + 1, token)
    return None


def _matches(text: str) -> Iterator[tuple[int, str, str]]:
    for kind, starts, rest in _FORMATS:
        for start in starts:
            at = -1
            while (at := text.find(start, at + 1)) >= 0:
                before = text[max(at - 3, 0) : at]
                within_word = before[-1:].isascii() and before[-1:].isalnum()
                if kind == _PASSWORD or not within_word or _ESCAPE.search(before):
                    window = text[at : at + _WINDOW]
                    if value := _value(kind, window, f"{re.escape(start)}(?:{rest})"):
                        yield at, kind, value


def _value(kind: str, window: str, rule: str) -> str | None:
    if kind == _PRIVATE_KEY:
        # The first line alone, as a manual quotes it, is no key.
        key = _KEY_BODY.match(_KEY_LAYOUT.sub("", window))
        return key[1] if key and len(set(key[1])) > 8 else None
    # In ASCII, a Korean particle after a token is no part of its word.
    if not (found := re.match(rule, window, re.ASCII)):
        return None
    value = found[1] if kind == _PASSWORD else found[0]
    is_made_up = _PLACEHOLDER.search(value) or (kind == _PASSWORD and _NO_PASSWORD.fullmatch(value))
    return None if is_made_up else value

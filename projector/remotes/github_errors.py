"""The GitHub errors that prove a write did not land. After any other, the outcome is unknown."""

import re
from collections.abc import Callable

import httpx
from pydantic import BaseModel, ValidationError

from journal.events import RATE_LIMITED, STALE_HEAD, Refused, Unanswered
from projector.remotes.rate_limits import retry_at
from projector.remotes.remote import sso_advice
from projector.remotes.web import LOGIN_ADVICE, sso_link

_RULES = "Allow direct commits to the branch, or use another branch."
# GitHub checks these before it runs a request. They come as FORBIDDEN or as HTTP 403.
_BARRED = (
    "SAML enforcement|IP allow list|OAuth App access restrictions|forbids access via"
    "|does not have the correct permissions|account (was|is) suspended|access blocked"
    "|maximum number of login attempts|must have (push|write|admin) (access|rights)"
    "|email address must be verified"
)

# Type, message, cause, advice. Both must match: FORBIDDEN alone can be a race, a rule or a token.
_KNOWN = [
    ("STALE_DATA", "", STALE_HEAD, ""),
    (".*", r"is at [0-9a-f]+ but expected [0-9a-f]+", STALE_HEAD, ""),
    ("NOT_FOUND", "No commit exists with specified expectedHeadOid", STALE_HEAD, ""),
    ("RATE_LIMIT(ED)?", "", RATE_LIMITED, ""),
    (".*", "secondary rate", RATE_LIMITED, ""),
    ("NOT_FOUND", "Branch not found", "branch_not_found", "Check --branch."),
    ("NOT_FOUND", "requested for deletion which does not exist", "path_not_found", ""),
    (
        "NOT_FOUND",
        "Could not resolve to a Repository",
        "repository_not_found",
        "Check the remote's name, and that the token was granted this repository.",
    ),
    (
        "FORBIDDEN",
        "Resource not accessible by",
        "forbidden",
        f"The token needs the permission Contents: Read and write. {LOGIN_ADVICE}",
    ),
    ("FORBIDDEN", _BARRED, "forbidden", ""),
    ("INSUFFICIENT_SCOPES", "", "forbidden", LOGIN_ADVICE),
    ("FORBIDDEN", "Repository rule violations found", "rule_violation", _RULES),
    ("BRANCH_PROTECTION_RULE_VIOLATION", "", "branch_protected", _RULES),
    ("UNPROCESSABLE|FORBIDDEN", "was archived", "archived", "Unarchive the repository."),
]


class _Error(BaseModel):
    type: str | None = None
    message: str = ""
    path: list[str | int] | None = None


class _Body(BaseModel):
    errors: list[_Error] = []
    message: str = ""


def classify(response: httpx.Response, quote: Callable[[object], str]) -> Refused | Unanswered:
    """What a response without a result says about the write."""
    try:
        body = _Body.model_validate_json(response.content)
    except ValidationError:
        body = _Body()
    status = response.status_code
    said = quote("; ".join(e.message for e in body.errors) or body.message or f"HTTP {status}")
    detail = f"GitHub said: {said}."
    if status == 401:
        return Refused(cause="unauthorized", detail=f"{detail} {LOGIN_ADVICE}")
    if status == 429 or (status == 403 and re.search("rate limit|secondary rate", said, re.I)):
        return Refused(cause=RATE_LIMITED, detail=detail, retry_at=retry_at(response.headers))
    link = sso_link(response.headers)
    errors = body.errors or [_Error(type="FORBIDDEN", message=body.message)] * (status == 403)
    known = [_recognise(error) for error in errors]
    if status == 403 and link:
        known = [("forbidden", "")]
    if status in (200, 403) and known and all(known):
        cause, advice = known[0] or ("", "")
        if cause == "forbidden":
            advice = sso_advice(said, link and quote(link)) or advice
        until = retry_at(response.headers) if cause == RATE_LIMITED else None
        return Refused(cause=cause, detail=f"{detail} {advice}".strip(), retry_at=until)
    return Unanswered(detail=detail)


def _recognise(error: _Error) -> tuple[str, str] | None:
    if len(error.path or ()) > 1:
        return None  # It arose inside the mutation's result, so the mutation ran.
    for kind, message, cause, advice in _KNOWN:
        if re.fullmatch(kind, error.type or "") and re.search(message, error.message, re.I):
            return cause, advice
    return None

"""The faults that the GitHub stand-in can inject, and the replies that stand for them."""

import math
import time

from tests.support.loopback import Response, json_response

FAULTS = {
    "drop_reply": "commits, then closes the connection",
    "drop_reply_then_down": "commits, closes the connection and sets `down`",
    "bad_gateway_after_commit": "commits, then answers 502",
    "bad_gateway": "answers 502",
    "late": "answers 504 and keeps the mutation for `land_late()`",
    "late_silent": "never answers and keeps the mutation for `land_late()`",
    "stale_data": "reports a head that is really stale as STALE_DATA, as it does by default",
    "stale_forbidden": "reports a head that is really stale as FORBIDDEN",
    "primary_rate_limit": "answers RATE_LIMITED",
    "primary_rate_limit_alt": "answers RATE_LIMIT, without `data`",
    "secondary_rate_limit": "answers 403 with a retry-after header",
    "unauthorized": "answers 401",
    "ruleset": "refuses as a ruleset does",
    "branch_protection": "refuses as classic branch protection does",
    "archived": "refuses as an archived repository does",
    "unknown_error": "commits, then answers with an error type that GitHub does not have",
    "silence": "never answers",
    "hold": "sets `held` and waits for `release()`",
}


SSO_LINK = "https://github.test/orgs/owner/sso?authorization_request=AB12"
# What Git is told, and what the API is.
BARRED = {
    "saml": (
        f"The `owner' organization has enabled or enforced SAML SSO.\nVisit {SSO_LINK}",
        "Resource protected by organization SAML enforcement.",
    ),
    "ip_list": (
        "The repository owner has an IP allow list enabled.",
        "The `owner` organization has an IP allow list enabled.",
    ),
}


def barred(policy):
    error = {"type": "FORBIDDEN", "message": BARRED[policy][1]}
    headers = {"x-github-sso": f"required; url={SSO_LINK}"} if policy == "saml" else {}
    return json_response(200, {"data": None, "errors": [error]}, headers)


def bad_credentials():
    return json_response(401, {"message": "Bad credentials", "status": "401"})


def bad_gateway():
    return Response(502, b"<html><h1>502 Bad Gateway</h1></html>", {"Content-Type": "text/html"})


def gateway_timeout():
    return json_response(504, {"message": "We couldn't respond to your request in time."})


def quota_headers(remaining=4999, reset_after=3600):
    return {
        "x-ratelimit-limit": 5000,
        "x-ratelimit-remaining": remaining,
        "x-ratelimit-used": 5000 - remaining,
        "x-ratelimit-reset": math.ceil(time.time() + reset_after),
        "x-ratelimit-resource": "graphql",
    }


def reply_instead(fault, retry_after):
    """The reply for a fault that turns a mutation away unexecuted; None for other faults."""
    match fault:
        case "bad_gateway":
            return bad_gateway()
        case "unauthorized":
            return bad_credentials()
        case "primary_rate_limit":
            error = {"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}
            body = {"data": None, "errors": [error]}
            return json_response(200, body, quota_headers(0, retry_after))
        case "primary_rate_limit_alt":
            message = "API rate limit already exceeded for user ID 1."
            body = {"errors": [{"type": "RATE_LIMIT", "message": message}]}
            return json_response(200, body, quota_headers(0, retry_after))
        case "secondary_rate_limit":
            body = {"message": "You have exceeded a secondary rate limit."}
            headers = {**quota_headers(), "retry-after": math.ceil(retry_after)}
            return json_response(403, body, headers)
    return None

"""Git's smart HTTP protocol, answered by `git http-backend`."""

import re
import subprocess

from tests.support.loopback import Response
from tests.support.person import git_environment

FETCH = "git-upload-pack"
PUSH = "git-receive-pack"
_SERVICES = {
    ("GET", f"/info/refs?service={FETCH}"): FETCH,
    ("GET", f"/info/refs?service={PUSH}"): PUSH,
    ("POST", f"/{FETCH}"): FETCH,
    ("POST", f"/{PUSH}"): PUSH,
}


def service_of(method, route):
    """FETCH, PUSH or None, for the part of a URL that follows the repository's name."""
    return _SERVICES.get((method, route))


def run_backend(repository, route, request):
    path, _, query = route.partition("?")
    result = subprocess.run(
        # A lagging advertisement can name a commit that no branch reaches any more.
        ["git", "-c", "uploadpack.allowAnySHA1InWant=true", "http-backend"],
        input=request.body,
        env={
            **git_environment(),
            "GIT_PROJECT_ROOT": str(repository),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": request.method,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(request.body)),
        },
        capture_output=True,
        check=False,
    )
    head, separator, body = result.stdout.partition(b"\r\n\r\n")
    if not separator:
        raise RuntimeError(f"git http-backend failed: {result.stderr.decode('utf-8', 'replace')}")
    headers = dict(line.split(": ", 1) for line in head.decode("latin-1").split("\r\n"))
    return Response(int(headers.pop("Status", "200").split()[0]), body, headers)


def lists_refs(request):
    """Whether this step of a fetch is the one that is answered with the refs."""
    if "version=2" in request.headers.get("Git-Protocol", ""):
        return b"command=ls-refs" in request.body
    return request.method == "GET"


def with_branch_at(advertisement, branch, commit):
    """Move a branch and HEAD in an advertisement. IDs have one length, so the framing holds."""
    names = b"HEAD|refs/heads/" + re.escape(branch.encode("utf-8"))
    pattern = rb"[0-9a-f]{40}(?= (?:%b)[\0 \n])" % names
    return re.sub(pattern, commit.encode("ascii"), advertisement)

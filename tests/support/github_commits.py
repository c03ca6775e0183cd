"""What `createCommitOnBranch` does to a repository, carried out by the real `git`."""

import base64
import re
import time
from pathlib import PurePosixPath

from tests.support.person import GitError, git, tree_paths


class Refusal(Exception):
    """An entry of a GraphQL reply's `errors`, with GitHub's `type`."""

    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


def default_branch(repository):
    return git("symbolic-ref", "HEAD", cwd=repository).removeprefix("refs/heads/")


def branch_heads(repository):
    listing = git(
        "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads", cwd=repository
    )
    return dict(line.split(" ") for line in listing.splitlines())


def create_commit(repository, branch, arguments, stale_form=None):
    """Commit on `branch` if it is still at the expected head, and return the commit's ID."""
    expected = arguments["expectedHeadOid"]
    head = branch_heads(repository).get(branch)
    if head is None:
        raise Refusal("NOT_FOUND", "Branch not found")
    if head != expected:
        if not _is_commit(repository, expected):
            raise Refusal(
                "NOT_FOUND", f"No commit exists with specified expectedHeadOid '{expected}'."
            )
        raise _stale(stale_form or "stale_data", branch, head, expected)

    changes = arguments.get("fileChanges") or {}
    additions = [(each["path"], _decoded(each)) for each in changes.get("additions") or ()]
    deletions = [each["path"] for each in changes.get("deletions") or ()]
    _check_paths(repository, expected, [path for path, _ in additions], deletions)
    message = arguments["message"]
    text = "\n\n".join(filter(None, [message["headline"], message.get("body")]))
    commit = _write_commit(repository, expected, text, additions, deletions)
    try:
        # A rival that holds the ref's lock is waited for, so that failure means the head moved.
        patience = "core.filesRefLockTimeout=10000"
        git("-c", patience, "update-ref", f"refs/heads/{branch}", commit, expected, cwd=repository)
    except GitError:
        head = branch_heads(repository).get(branch)
        if head == expected:
            raise
        raise _stale(stale_form or "stale_forbidden", branch, head, expected) from None
    return commit


def _stale(form, branch, head, expected):
    if form == "stale_forbidden":
        return Refusal("FORBIDDEN", f"Ref refs/heads/{branch} is at {head} but expected {expected}")
    return Refusal(
        "STALE_DATA",
        f'Expected branch to point to "{expected}" but it did not.  Pull and try again.',
    )


def _is_commit(repository, oid):
    if not re.fullmatch("[0-9a-f]{40}", oid):
        return False
    kind = git("cat-file", "--batch-check=%(objecttype)", cwd=repository, input=f"{oid}\n")
    return kind == "commit"


# GitHub's wording is not known for the UNPROCESSABLE refusals below, so nothing may rely on it.
def _decoded(addition):
    try:
        return base64.b64decode(addition["contents"], validate=True)
    except ValueError:
        raise Refusal("UNPROCESSABLE", f"{addition['path']} is not in base64.") from None


def _check_paths(repository, parent, additions, deletions):
    paths = additions + deletions
    if len(set(paths)) < len(paths):
        raise Refusal("UNPROCESSABLE", "A path appears more than once.")
    for path in paths:
        if "\0" in path or {"", ".", "..", ".git"} & set(path.lower().split("/")):
            raise Refusal("UNPROCESSABLE", f"{path!r} is not a valid path.")
    before = set(tree_paths(repository, parent))
    if not before.issuperset(deletions):
        raise Refusal(
            "NOT_FOUND",
            f"A path was requested for deletion which does not exist as of commit oid `{parent}`",
        )
    after = before.difference(deletions).union(additions)
    for path in additions:
        if any(str(folder) in after for folder in PurePosixPath(path).parents) or any(
            other.startswith(f"{path}/") for other in after
        ):
            raise Refusal("UNPROCESSABLE", f"{path} needs one name for a file and a folder.")


def _write_commit(repository, parent, message, additions, deletions):
    """Store a commit that no ref points to. One process does it, however many files change."""
    now = int(time.time())
    stream = [
        b"commit refs/scratch\nmark :1\n",
        b"author Owner <owner@example.invalid> %d +0000\n" % now,
        b"committer GitHub <noreply@github.com> %d +0000\n" % now,
        _data(message.encode("utf-8")),
        b"from %b\n" % parent.encode("ascii"),
        *(b"D %b\n" % _quoted(path) for path in deletions),
        *(b"M 100644 inline %b\n%b" % (_quoted(path), _data(body)) for path, body in additions),
        # Resetting the scratch ref to nothing keeps it from being written.
        b"\nget-mark :1\nreset refs/scratch\n",
    ]
    return git(
        "-c",
        "core.ignorecase=false",
        "fast-import",
        "--quiet",
        cwd=repository,
        input=b"".join(stream),
    )


def _data(content):
    return b"data %d\n%b\n" % (len(content), content)


def _quoted(path):
    return b'"%b"' % b"".join(b"\\%03o" % byte for byte in path.encode("utf-8"))

"""The corner of GitHub's GraphQL API that the stand-in executes."""

from graphql import build_schema, graphql_sync

from tests.support.github_commits import Refusal, branch_heads, create_commit, default_branch

SCHEMA = build_schema("""
    scalar Base64String
    scalar GitObjectID

    type Query { repository(owner: String!, name: String!): Repository }
    type Repository {
        isPrivate: Boolean!
        visibility: RepositoryVisibility!
        nameWithOwner: String!
        isEmpty: Boolean!
        isArchived: Boolean!
        defaultBranchRef: Ref
    }
    enum RepositoryVisibility { PRIVATE INTERNAL PUBLIC }
    type Ref { name: String! }

    type Mutation {
        createCommitOnBranch(input: CreateCommitOnBranchInput!): CreateCommitOnBranchPayload
    }
    input CreateCommitOnBranchInput {
        branch: CommittableBranch!
        expectedHeadOid: GitObjectID!
        message: CommitMessage!
        fileChanges: FileChanges
        clientMutationId: String
    }
    input CommittableBranch { repositoryNameWithOwner: String, branchName: String }
    input CommitMessage { headline: String!, body: String }
    input FileChanges { additions: [FileAddition!] = [], deletions: [FileDeletion!] = [] }
    input FileAddition { path: String!, contents: Base64String! }
    input FileDeletion { path: String! }
    type CreateCommitOnBranchPayload { commit: Commit, ref: Ref, clientMutationId: String }
    type Commit { oid: GitObjectID! }
""")

_REFUSALS = {
    "ruleset": (
        "FORBIDDEN",
        "Repository rule violations found\n\nChanges must be made through a pull request.\n\n",
    ),
    "branch_protection": (
        "BRANCH_PROTECTION_RULE_VIOLATION",
        "Changes must be made through a pull request.",
    ),
    "archived": ("UNPROCESSABLE", "Repository was archived so is read-only"),
}


class Operation:
    """One GraphQL request, which can be run at once or kept for later."""

    def __init__(self, github, document, variables, may_write, fault=None):
        self._github = github
        self._document = document
        self._variables = variables
        self._may_write = may_write
        self._fault = fault
        self.commits = []

    def run(self):
        """Execute the request and return the body of the reply."""
        root = {"repository": self._repository, "createCommitOnBranch": self._commit}
        result = graphql_sync(SCHEMA, self._document, root, variable_values=self._variables)
        errors = result.errors or []
        # A request that is refused before it runs has no `data` at all.
        body = {} if result.data is None else {"data": result.data}
        if errors:
            body["errors"] = [_formatted(error) for error in errors]
        return body

    def _repository(self, _info, owner, name):
        repository = self._find(f"{owner}/{name}")
        heads, branch = branch_heads(repository), default_branch(repository)
        closed = "INTERNAL" if self._github.internal else "PRIVATE"
        return {
            "isPrivate": self._github.private,
            "visibility": closed if self._github.private else "PUBLIC",
            "nameWithOwner": self._github.name,
            "isEmpty": not heads,
            "isArchived": self._github.archived,
            "defaultBranchRef": {"name": branch} if branch in heads else None,
        }

    def _commit(self, _info, input):
        repository = self._find(input["branch"].get("repositoryNameWithOwner") or "")
        if not self._may_write:
            raise Refusal("FORBIDDEN", "Resource not accessible by personal access token")
        fault = "archived" if self._github.archived else self._fault
        if fault in _REFUSALS:
            raise Refusal(*_REFUSALS[fault])
        branch = (input["branch"].get("branchName") or "").removeprefix("refs/heads/")
        stale_form = fault if fault in ("stale_data", "stale_forbidden") else None
        commit = create_commit(repository, branch, input, stale_form)
        self.commits.append(commit)
        if fault == "unknown_error":
            raise Refusal("UNHEARD_OF", "Something happened that no client has met before.")
        return {
            "commit": {"oid": commit},
            "ref": {"name": branch},
            "clientMutationId": input.get("clientMutationId"),
        }

    def _find(self, name):
        if not self._github.hosts(name):
            raise Refusal("NOT_FOUND", f"Could not resolve to a Repository with the name '{name}'.")
        return self._github.repository


def _formatted(error):
    cause = error.original_error
    if isinstance(cause, Refusal):
        return {"type": cause.kind, **error.formatted}
    if cause and error.path:
        # A bug in the stand-in must not pass for one of GitHub's answers.
        raise cause
    return error.formatted

"""A stand-in for GitHub on loopback: one real repository, with faults on demand."""

import base64
import json
import os
import re
import secrets
import ssl
import threading
from collections import deque
from pathlib import Path

from graphql import GraphQLError, OperationType, get_operation_ast, parse

from tests.support import github_faults, schema, smart_http
from tests.support.github_commits import default_branch
from tests.support.github_graphql import Operation
from tests.support.loopback import HOST, LoopbackServer, json_response, text_response
from tests.support.person import bare_repository

NAME = "owner/vault"
_GIT_PATH = re.compile(r"/(?P<name>[^/]+/[^/]+?)(?:\.git)?(?P<route>/.*)")


class GitHubStandIn:
    """Serves Git at `url` and GraphQL at `api` while its `with` block lasts.

    With `validate`, and GITHUB_SCHEMA set, a request must also satisfy GitHub's own schema.
    """

    def __init__(self, folder, empty=False, tls=False, validate=False):
        self._folder = Path(folder).absolute()
        self.repository = bare_repository(self._folder / "vault.git", empty=empty)
        self.read_token = f"read-{secrets.token_hex(12)}"
        self.write_token = f"write-{secrets.token_hex(12)}"
        self.private = True
        self.internal = False
        self.name = NAME
        self.barred = None
        """"saml" or "ip_list", while an organisation's policy turns every token away."""
        self.token_expiry = None
        self.archived = False
        self.down = False
        self.retry_after = 1
        self.requests = []
        self.pushes = []
        """The size of each push that reached the repository."""
        self.push_limit = 2 << 30
        self.documents = []
        self.variables = []
        self.held = threading.Event()
        self.ca_file = self._folder / "ca.pem" if tls else None

        self._validate = validate and bool(os.environ.get("GITHUB_SCHEMA"))
        # Guards everything below, and wakes the requests that are being kept waiting.
        self._changed = threading.Condition()
        self._stopped = False
        self._silent = False
        self._faults = deque()
        self._late = []
        self._holding = set()
        self._released = set()
        self._lagging_fetches = 0
        self._lagging_at = None

    def __enter__(self):
        if self._validate:
            # Loading is slow, and must not count against a client's timeout.
            schema.github_schema()
        self._server = LoopbackServer(self._answer, self._tls_context() if self.ca_file else None)
        origin = f"{'https' if self.ca_file else 'http'}://{HOST}:{self._server.port}"
        self.url = f"{origin}/{NAME}.git"
        self.api = f"{origin}/graphql"
        return self

    def __exit__(self, *exception):
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        self._server.stop()

    @property
    def silent(self):
        """While true, requests hang. They are then dropped, so none takes effect by surprise."""
        return self._silent

    @silent.setter
    def silent(self, value):
        with self._changed:
            self._silent = value
            self._changed.notify_all()

    def inject(self, *faults):
        """Queue one of `github_faults.FAULTS` for each coming mutation that has a valid token."""
        if unknown := set(faults).difference(github_faults.FAULTS):
            raise ValueError(f"Unknown faults: {', '.join(sorted(unknown))}")
        with self._changed:
            self._faults.extend(faults)

    def land_late(self):
        """Run the kept mutations in order, and return the commits of those that still apply."""
        with self._changed:
            kept, self._late = self._late, []
        for operation in kept:
            operation.run()
        return [commit for operation in kept for commit in operation.commits]

    def release(self):
        """Let the held mutations go on, and return once they have run."""
        with self._changed:
            self.held.clear()
            self._released |= self._holding
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._released)

    def lag(self, fetches, at):
        """Show the default branch at the commit `at` to the next `fetches` fetches."""
        if fetches and not re.fullmatch("[0-9a-f]{40}", at or ""):
            raise ValueError(f"Lagging needs a full commit ID, not {at!r}")
        with self._changed:
            self._lagging_fetches, self._lagging_at = fetches, at

    def hosts(self, name):
        """The API answers for a repository's former name too."""
        return name.lower() in (NAME, self.name) and self.repository.is_dir()

    def rename(self, name):
        """Git's requests for the first name are then redirected. Returns the new URL."""
        self.name = name
        return self.url.replace(NAME, name)

    def _tls_context(self):
        # Imported here because it is slow to load and few tests need it.
        import trustme

        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(HOST, "localhost").configure_cert(context)
        return context

    def _answer(self, request):
        with self._changed:
            self.requests.append((request.method, request.path))
            if self.down:
                return None
            if self._silent:
                self._changed.wait_for(lambda: self._stopped or not self._silent)
                return None
        if (request.method, request.path) == ("POST", "/graphql"):
            response = self._answer_api(request)
        else:
            response = self._answer_git(request)
        return None if self.down else response

    def _knows(self, token):
        return bool(token) and token in (self.read_token, self.write_token)

    def _answer_git(self, request):
        token = _basic_password(request)
        if not self._knows(token):
            challenge = {"WWW-Authenticate": 'Basic realm="GitHub"'}
            return text_response(401, "Invalid username or token.", challenge)
        match = _GIT_PATH.fullmatch(request.path)
        service = match and smart_http.service_of(request.method, match["route"])
        if not service or not self.hosts(match["name"]):
            return text_response(404, "Repository not found.")
        if match["name"].lower() != self.name:
            moved = f"{self.url.replace(NAME, self.name)}{match['route']}"
            return text_response(301, "", {"Location": moved})
        if self.barred:
            return text_response(403, github_faults.BARRED[self.barred][0])
        if service == smart_http.PUSH and token != self.write_token:
            return text_response(403, "Write access to repository not granted.")
        if service == smart_http.PUSH and self.archived:
            return text_response(403, "This repository was archived so it is read-only.")
        if service == smart_http.PUSH and request.method == "POST":
            if len(request.body) > self.push_limit:
                return text_response(413, "The pack exceeds the maximum allowed size.")
            self.pushes.append(len(request.body))
        response = smart_http.run_backend(self.repository, match["route"], request)
        if service == smart_http.FETCH and smart_http.lists_refs(request):
            with self._changed:
                if self._lagging_fetches:
                    self._lagging_fetches -= 1
                    response.body = smart_http.with_branch_at(
                        response.body, default_branch(self.repository), self._lagging_at
                    )
        return response

    def _answer_api(self, request):
        if not request.headers.get("User-Agent"):
            return text_response(403, "A User-Agent header is required.")
        token = _credentials(request, "bearer")
        if not self._knows(token):
            return github_faults.bad_credentials()
        try:
            content = json.loads(request.body)
            document, variables = content["query"], content.get("variables") or {}
        except (ValueError, KeyError, TypeError):
            return json_response(400, {"message": "Problems parsing JSON"})
        with self._changed:
            self.documents.append(document)
            self.variables.append(variables)
        if self._validate and (
            errors := schema.validate_against_github(document)
            or schema.validate_variables(document, variables)
        ):
            return json_response(200, {"errors": [{"message": error} for error in errors]})
        if self.barred:
            return github_faults.barred(self.barred)
        is_mutation = _is_mutation(document)
        with self._changed:
            fault = self._faults.popleft() if is_mutation and self._faults else None
        operation = Operation(self, document, variables, token == self.write_token, fault)
        reply = self._perform(operation, fault)
        if reply and self.token_expiry:
            reply.headers["github-authentication-token-expiration"] = self.token_expiry
        return reply

    def _perform(self, operation, fault):
        if reply := github_faults.reply_instead(fault, self.retry_after):
            return reply
        if fault in ("late", "late_silent"):
            with self._changed:
                self._late.append(operation)
        match fault:
            case "late":
                return github_faults.gateway_timeout()
            case "late_silent" | "silence":
                with self._changed:
                    self._changed.wait_for(lambda: self._stopped)
                return None
            case "hold":
                return self._hold(operation)
        reply = _run(operation)
        match fault:
            case "bad_gateway_after_commit":
                return github_faults.bad_gateway()
            case "drop_reply_then_down":
                self.down = True
                return None
            case "drop_reply":
                return None
        return reply

    def _hold(self, operation):
        with self._changed:
            self._holding.add(operation)
            self.held.set()
            self._changed.wait_for(lambda: self._stopped or operation in self._released)
        try:
            return None if self._stopped else _run(operation)
        finally:
            with self._changed:
                self._holding.discard(operation)
                self._released.discard(operation)
                self._changed.notify_all()


def _run(operation):
    return json_response(200, operation.run(), github_faults.quota_headers())


def _is_mutation(document):
    try:
        operation = get_operation_ast(parse(document))
    except GraphQLError:
        return False
    return operation is not None and operation.operation is OperationType.MUTATION


def _credentials(request, scheme):
    given, _, credentials = request.headers.get("Authorization", "").partition(" ")
    return credentials if given.lower() == scheme else ""


def _basic_password(request):
    try:
        pair = base64.b64decode(_credentials(request, "basic"), validate=True).decode("utf-8")
    except ValueError:
        return ""
    username, _, password = pair.partition(":")
    return password if username else ""

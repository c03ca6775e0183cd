"""Describes the public interface of whichever release is imported, and compares two descriptions.

A description maps each subject, such as a tool or a flag, to its facts. A fact that starts with
"needs" is a demand on callers: it may go, but no subject may gain one. Every other fact is an
offer: more may come, but none may go.
"""

import inspect
import json
import os
import re
import types
import typing
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import keyring
import typer
from keyring.backend import KeyringBackend

import mcp_server
from mcp_server.cli import app
from tests.support.client import Server, text_of
from tests.support.commands import run
from tests.support.github import GitHubStandIn
from tests.support.person import Person, bare_repository
from tests.support.requests import create, request

NAMES = ("open_vault", "Vault", "agent_options", "Outcome", "VaultError")
METHODS = (
    "head write status resume context overview search read list history diff close save retry "
    "dismiss review undo blame lint resume_all log import_folder export checkin backup restore "
    "replay rebuild verify purge"
)
_NOT_CONSTRAINTS = {"type", "description", "title", "default", "properties", "required", "items"}


def breaches(released, current):
    found = []
    for subject, facts in released.items():
        if subject not in current:
            found.append(f"{subject}: gone")
            continue
        then, now = set(facts), set(current[subject])
        found += [f"{subject}: no longer {f}" for f in then - now if not f.startswith("needs")]
        found += [f"{subject}: now {f}" for f in now - then if f.startswith("needs")]
    return sorted(found)


def schema_facts(subject, schema):
    if "anyOf" in schema:
        forms = [schema_facts(subject, form) for form in schema["anyOf"]]
        return {key: [fact for f in forms for fact in f.get(key, ())] for k in forms for key in k}
    kinds = schema.get("type", [])
    facts = [f"takes {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds)]
    facts += [f"needs {name}" for name in schema.get("required", ())]
    facts += [f"takes the value {value}" for value in schema.get("enum", ())]
    facts += [
        "needs a listed value" if key == "enum" else f"needs {key}={value}"
        for key, value in schema.items()
        if key not in _NOT_CONSTRAINTS
    ]
    described = {subject: facts}
    for name, inner in schema.get("properties", {}).items():
        described |= schema_facts(f"{subject}.{name}", inner)
    if "items" in schema:
        described |= schema_facts(f"{subject}[]", schema["items"])
    return described


def signature_facts(subject, function):
    described = {subject: []}
    for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            described[subject].append(f"takes any {parameter.kind.description}")
            continue
        facts = [f"takes {kind}" for kind in _type_names(parameter.annotation)]
        if parameter.kind is not parameter.KEYWORD_ONLY:
            facts.append(f"stands at position {place}")
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            facts.append("is a keyword")
        if parameter.default is parameter.empty:
            described[subject].append(f"needs {name}")
        else:
            default = getattr(parameter.default, "__name__", None) or repr(parameter.default)
            facts.append(f"defaults to {default}")
        described[f"{subject}({name})"] = facts
    return described


def _type_names(annotation):
    """One name for each member of a union, without modules, which may move."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is inspect.Parameter.empty:
        return []
    if origin is typing.Annotated:
        return _type_names(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return [name for member in arguments for name in _type_names(member)]
    if isinstance(annotation, list):  # A callable's parameters.
        return [name for member in annotation for name in _type_names(member)]
    if origin:
        inner = ", ".join(" | ".join(_type_names(argument)) for argument in arguments)
        return [f"{origin.__name__}[{inner}]"]
    return [getattr(annotation, "__name__", str(annotation))]


def json_facts(value, path=""):
    """Each key at any depth, with the type of its value unless that is null."""
    if isinstance(value, dict):
        inner = (json_facts(item, f"{path}.{key}") for key, item in value.items())
        return set().union(*inner)
    if isinstance(value, list):
        return {f"has {path}"}.union(*(json_facts(item, f"{path}[]") for item in value))
    return {f"has {path}"} | (set() if value is None else {f"has {path}: {type(value).__name__}"})


class _MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self._saved = {}

    def get_password(self, service, username):
        return self._saved.get((service, username))

    def set_password(self, service, username, password):
        self._saved[service, username] = password

    def delete_password(self, service, username):
        del self._saved[service, username]


@contextmanager
def _isolated(folder):
    """Scratch homes for the product and both clients, and a keyring in memory."""
    homes = {"JOURNAL_HOME": "home", "CLAUDE_CONFIG_DIR": "claude", "CODEX_HOME": "codex"}
    for name in homes.values():
        (folder / name).mkdir(parents=True)
    with (
        mock.patch.dict(os.environ, {key: str(folder / name) for key, name in homes.items()}),
        mock.patch.object(keyring.core, "_keyring_backend", _MemoryKeyring()),
    ):
        yield


def commands(folder):
    described = {}
    root = typer.main.get_command(app)
    for name, command in {"": root, **root.commands}.items():
        subject = f"journal {name}".strip()
        described[subject] = []
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        for parameter in command.params:
            positional = parameter in arguments
            spellings = [f"#{arguments.index(parameter) + 1}"] if positional else parameter.opts
            if parameter.required:
                described[subject].append(f"needs {spellings[0]}")
            facts = [f"takes {kind}" for kind in _type_names(parameter.type_descriptor.annotation)]
            if parameter.multiple or parameter.nargs == -1:
                facts.append("repeats")
                facts += [f"takes {m[1]}" for f in facts if (m := re.search(r"\[(\w+)", f))]
            for bound in ("min", "max"):
                if getattr(parameter, bound, None) is not None:
                    facts.append(f"needs {bound} {getattr(parameter, bound)}")
            described |= {f"{subject} {spelling}": facts for spelling in spellings}
    return described


def outputs(folder):
    """The JSON keys and exit code of each command but `serve` and `ask`, which need a client."""
    described = defaultdict(set)

    def tour(label, *arguments, input=None):
        result = run(*arguments, "--json", input=input)
        facts = {f"exits {result.exit_code}", *json_facts(json.loads(result.stdout))}
        described[f"{arguments[0]}, {label}"] |= facts
        return json.loads(result.stdout)

    with _isolated(folder):
        remote = bare_repository(folder / "remote.git")
        person = Person(remote, folder / "person")
        base = person.commit({"a/b/c.md": "# C\n\nSee [[db]].\n"})
        tour("connecting", "init", remote)
        note = "---\ntags: [x]\n---\n# Db\n\nWe use SQLite. [[c]] [[nowhere]]\n"
        saved = tour("committed", "write", "db.md", "--text", note, "--id", "db")["commit"]
        tour("conflict", "write", "db.md", "--text", "x", "--base", base)
        tour("rejected", "write", "db.txt", "--text", "x")
        tour("usage", "write")
        tour("committed", "status", "db")
        tour("not found", "status", "never")
        tour("invalid ID", "status", "no spaces")
        tour("settled", "status")
        tour("invalid settings", "status", "--timeout", "-1")
        tour("committed", "resume", "db")
        tour("not found", "resume", "never")
        tour("all", "log")
        tour("not found", "log", "never")
        tour("all", "list")
        tour("not found", "list", "nowhere")
        tour("hits", "search", "SQLite")
        tour("no hits", "search", "absent")
        tour("found", "read", "db.md")
        tour("not found", "read", "bd.md")
        tour("unknown commit", "read", "db.md", "--commit", "0" * 40)
        tour("all", "history")
        tour("head", "diff")
        tour("found", "context", "--note", "db.md")
        tour("missing", "context", "--note", "absent.md")
        tour("sound", "verify")
        tour("done", "export", folder / "export")
        tour("not empty", "export", folder / "export")
        (folder / "export" / "new.md").write_bytes(b"New\n")
        (folder / "export" / "latin.md").write_bytes(b"\xe9")
        tour("preview", "import", folder / "export")
        tour("done", "backup", folder / "backup.zip")
        tour("done", "restore", folder / "backup.zip", "--home", folder / "restored")
        tour("done", "rebuild", "--home", folder / "rebuilt", "--remote", remote)
        tour("fine", "doctor")
        tour("dry run", "install", "codex", "--dry-run")
        tour("dry run", "uninstall", "codex", "--dry-run")

        away = remote.rename(folder / "away")
        pending = json.dumps(request(saved, create("later.md"), request_id="later"))
        tour("undetermined", "write", "--request", "-", "--timeout", "0.5", input=pending)
        tour("unsettled", "status")
        away.rename(remote)
        tour("all", "resume")
        person.force_push(base)
        tour("lost writes", "verify")
        tour("preview", "replay")
        person.commit({"db.md": "Another\n"})
        tour("held", "replay", "--apply")

        _tour_corrections(tour, folder)

        with GitHubStandIn(folder / "hub") as hub:
            on_hub = ["--remote", hub.url, "--github-api", hub.api]
            tour("done", "login", *on_hub, input=hub.write_token)
            hub.down = True
            tour("unreachable", "verify", *on_hub)
            tour("done", "logout", *on_hub)
    return {subject: sorted(facts) for subject, facts in described.items()}


def _tour_corrections(tour, folder):
    """The owner's commands for seeing and correcting, in a home of their own."""
    remote = bare_repository(folder / "corrections.git")
    person, copy = Person(remote, folder / "corrector"), folder / "copy"

    def step(label, *arguments, **options):
        return tour(label, *arguments, "--home", folder / "other", "--remote", remote, **options)

    first = person.commit({"plan.md": "# Plan\n\n- [ ] one [[nowhere]]\n\n## Log\n\ntwo\n"})
    step("appended", "write", "plan.md", "-a", "--heading", "Log", "-t", "three", "--id", "three")
    step("filtered", "search", "--filter", "task-todo:one")
    step("outline", "read", "plan.md", "--outline")
    step("at a glance", "list", "--depth", "1")
    step("narrowed", "history", "plan.md", "--since", "7d", "--by", "journal")
    step("found", "blame", "plan.md")
    step("faults", "lint")
    step("preview", "undo", "three")
    step("undone", "undo", "three", "--apply")
    step("not found", "undo", "never")

    away = remote.rename(folder / "corrections away")
    for name in ("kept", "unwanted"):
        waiting = json.dumps(request(first, create(f"{name}.md"), request_id=name))
        step("undetermined", "write", "--request", "-", "--timeout", "0.5", input=waiting)
    away.rename(remote)
    step("unsaved", "status")
    step("found", "review")
    step("preview", "retry")
    step("done", "dismiss", "unwanted")
    step("carried", "retry", "--apply")

    step("done", "export", copy)
    (copy / "kept.md").write_bytes(b"text\nmore\n")
    (copy / "plan.md").write_bytes(b"# Mine\n")
    before = person.head()
    person.commit({"plan.md": "# Theirs\n"})
    step("held", "checkin", copy, "--apply")
    step("refreshed", "export", copy, "--refresh")
    (copy / "picture.png").write_bytes(b"\0PNG")
    step("attachments", "import", copy, "--attachments", "--exclude", "*.md", "--apply")
    person.force_push(before)
    step("preview", "purge")
    step("done", "purge", "--apply")


def tools(folder):
    described = {}
    with _isolated(folder), Server("--allow-restructure") as server:
        for name, tool in server.tools().items():
            described |= schema_facts(name, tool["inputSchema"])
            described[name] += [f"has {key}={on}" for key, on in tool["annotations"].items()]
        head = server.text("vault_list").split()[1]
        calls = {
            "vault_write": request(head, create("a.md", "SQLite\n"), request_id="a"),
            "vault_write, conflict": request(head, create("a.md")),
            "vault_write, rejected": {},
            "vault_write, carried": {"request_id": "c", "base_commit": head, "changes_from": "x"},
            "vault_status": {"request_id": "a"},
            "vault_status, overview": {},
            "vault_search": {"query": "SQLite"},
            "vault_read": {"paths": ["a.md"]},
            "vault_read, the most paths": {"paths": ["a.md"] * 50},
            "vault_read, failed": {},
            "vault_list": {},
            "vault_list, nulls": {"folder": None, "commit": None, "cursor": None},
            "vault_list, at a glance": {"depth": 1},
            "vault_history": {},
            "vault_diff": {"commit": head},
        }
        for label, arguments in calls.items():
            result = server.call(label.partition(",")[0], **arguments)
            lines = re.findall(r"^(commit:|vault:|result: \w+)", text_of(result), re.M)
            described[f"reply of {label}"] = sorted(
                {f"has isError={result.get('isError', False)}"}
                | {f"says {line}" for line in lines}
                | json_facts(result.get("structuredContent") or {})
            )
    return described


def library(folder):
    described = {"mcp_server": [f"exports {name}" for name in mcp_server.__all__]}
    for name in NAMES:
        value = getattr(mcp_server, name)
        described |= signature_facts(name, value) if inspect.isfunction(value) else {name: []}
    for name in METHODS.split():
        described |= signature_facts(f"Vault.{name}", getattr(mcp_server.Vault, name))
    error = mcp_server.VaultError("code", "message")
    described["VaultError"] = [f"has .{name}" for name in vars(error)]

    settings = {"read_only": False, "allow_restructure": True, "timeout": 30, "branch": "main"}
    settings |= {"writable": ["*"], "protect": ["rules"], "remote": None, "github_api": None}
    with _isolated(folder), mcp_server.open_vault(home=Path(folder, "own"), **settings) as vault:
        saved = vault.write(request(vault.head(), create("a.md", "SQLite\n"), request_id="a"))
        results = {
            "write": saved,
            "status": vault.status("a"),
            "resume": vault.resume("a"),
            "overview": vault.overview(),
            "context": vault.context(notes=["a.md"]),
            "search": vault.search("SQLite"),
            "read": vault.read(["a.md"]),
            "list": vault.list(),
            "history": vault.history(),
            "diff": vault.diff(saved.commit),
            "save": vault.save("a.md", "More", append=True, request_id="more"),
            "blame": vault.blame("a.md"),
            "lint": vault.lint(),
            "review": vault.review(),
            "undo": vault.undo("more"),
            "retry": vault.retry(),
        }
    for name, result in results.items():
        facts = json_facts(result.model_dump(mode="json"))
        if hasattr(result, "text"):
            facts.add("has .text")
        if isinstance(result, mcp_server.Outcome):
            facts.add("is an Outcome")
        described[f"result of Vault.{name}"] = sorted(facts)
    return described


PARTS = {"commands": commands, "outputs": outputs, "tools": tools, "library": library}
"""Each takes a folder that does not exist yet, to work in."""

"""What `tools/list` says, made from `Vault`'s declared methods and from the request's model."""

from collections.abc import Mapping
from typing import Any

from mcp.types import Tool, ToolAnnotations

from journal.request import OPS, RESTRUCTURING, Request
from mcp_server.home.settings import Settings
from mcp_server.tools.schema import object_schema, schema_of
from mcp_server.vault.declare import DECLARED
from projector.write.arguments import Settle

# Claude Code would otherwise show a model only the names, until it searches for the tools.
_META = {"anthropic/alwaysLoad": True}
_TEXT = {"type": "string"}

_WRITE = """Save changes to notes as one commit, at most once. Give request_id, base_commit, \
reason and changes. Read first, omitting commit. \
Changes apply in order; prefer partial ops to replace. \
To erase text, vault_read it first, even your own.
Limits: 1 MiB a note; 100 changes and 8 MiB a request. Paths are relative, end in .md, are legal \
on Windows and have no part starting with a dot.
Act on status. committed: saved. conflict: not saved; see message. \
undetermined: maybe saved; resend unchanged or call vault_status, NEVER with a new request_id. \
rejected: not saved; see message."""


def catalog(settings: Settings) -> list[Tool]:
    tools = [
        Tool(
            name=declared.name,
            description=declared.description,
            input_schema=object_schema(declared.arguments.model_fields),
            _meta=_META,
            annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False),
        )
        for declared in DECLARED.values()
    ]
    return tools if settings.read_only else [*tools, _writer(settings.for_tools)]


def _writer(settings: Settings) -> Tool:
    description = [_WRITE]
    if settings.writable:
        description.append(f"Writable only: {', '.join(settings.writable)}.")
    if settings.protect:
        description.append(f"Never write or create: {', '.join(settings.protect)}.")
    fields = Request.model_fields | Settle.model_fields
    described = Settle.model_fields["changes_from"].description
    ids = {"anyOf": [{"type": "array", "items": _TEXT}, _TEXT], "description": described}
    changes = {"type": "array", "items": _change_schema(settings.allow_restructure)}
    return Tool(
        name="vault_write",
        description="\n".join(description),
        input_schema=object_schema(fields, changes=changes, changes_from=ids) | {"required": []},
        _meta=_META,
        # It can overwrite a note, although history keeps the old text.
        annotations=ToolAnnotations(
            read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False
        ),
    )


def _change_schema(allow_restructure: bool) -> Mapping[str, Any]:
    """One flat object for all ops, since clients handle a union badly."""
    names, usages = [], []
    properties: dict[str, Any] = {}
    for op in OPS:
        if allow_restructure or op not in RESTRUCTURING:
            own = {name: field for name, field in op.model_fields.items() if name != "op"}
            spelled = [n if f.is_required() else f"{n}?" for n, f in own.items() if n != "path"]
            names.append(op.model_fields["op"].default)
            usages.append(f"{names[-1]}({', '.join(spelled)}): {op.does}")
            properties |= {name: schema_of(field) for name, field in own.items()}
    choice = {"type": "string", "enum": names, "description": ". ".join(usages)}
    return {
        "type": "object",
        "properties": {"op": choice, **properties},
        "required": ["op", "path"],
        "additionalProperties": False,
    }

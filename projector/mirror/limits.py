"""The limits that the owner keeps in the vault. They bind servers and hooks, and only narrow."""

import tomllib
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pydantic import Field, StrictBool, ValidationError

from journal.errors import VaultError
from journal.paths import LIMITS_FILE
from journal.permissions import Globs, Permissions
from journal.request import Frozen, describe_faults
from projector.git.store import Store
from projector.git.trees import blob_of, lookup
from projector.plumbing.wording import named

_IN_VAULT = f"The vault's {LIMITS_FILE}"
_HEADER = b"# Limits for every vault-journal server and hook. `journal init` adds to them.\n"


class Chosen(Frozen):
    notes: Globs = ()


class StandingContext(Chosen):
    writable: StrictBool = False
    """Otherwise its notes, and the projects', are protected."""


class Limits(Frozen):
    """An unknown key is a fault, since it may be a misspelt limit."""

    hide: Globs = ()
    protect: Globs = ()
    context: StandingContext = Field(default_factory=StandingContext)
    projects: dict[str, Chosen] = Field(default_factory=dict)

    @property
    def lists(self) -> dict[tuple[str, ...], tuple[str, ...]]:
        """Each list of globs, by the parts of its key in the file."""
        return {
            ("hide",): self.hide,
            ("protect",): self.protect,
            ("context", "notes"): self.context.notes,
            **{("projects", name, "notes"): p.notes for name, p in self.projects.items()},
        }

    @property
    def globs(self) -> list[str]:
        return list(dict.fromkeys(glob for globs in self.lists.values() for glob in globs))

    @property
    def chosen(self) -> list[str]:
        return [glob for c in (self.context, *self.projects.values()) for glob in c.notes]

    def narrow(self, permissions: Permissions) -> Permissions:
        chosen = () if self.context.writable else self.chosen
        protect = (*permissions.protect, *self.protect, *chosen)
        return replace(permissions, hide=(*permissions.hide, *self.hide), protect=protect)

    def plus(self, later: "Limits") -> "Limits":
        """`later` decides whether the notes that it chose are writable, but frees no others."""
        votes = [later.context.writable] if later.chosen else []
        votes += [self.context.writable] if set(self.chosen) - set(later.chosen) else []
        writable = all(votes) if votes else self.context.writable or later.context.writable
        projects = {
            name: Chosen(notes=(*self.projects.get(name, Chosen()).notes, *project.notes))
            for name, project in later.projects.items()
            if project.notes
        }
        notes = (*self.context.notes, *later.context.notes)
        return Limits(
            hide=(*self.hide, *later.hide),
            protect=(*self.protect, *later.protect),
            context=StandingContext(notes=notes, writable=writable),
            projects=self.projects | projects,
        )

    def listed(self, without: "Limits | None" = None) -> str:
        """For a message. Empty if it has no glob that `without` lacks."""
        known = without.lists if without else {}
        lists = {
            ".".join(key): [named(glob) for glob in globs if glob not in known.get(key, ())]
            for key, globs in self.lists.items()
        }
        return "; ".join(f"{key} {', '.join(globs)}" for key, globs in lists.items() if globs)


@lru_cache(4)
def read_limits(store: Store, commit: str) -> Limits:
    """Raises `invalid_limits` if the file does not parse."""
    content = limits_content(store, commit)
    return Limits() if content is None else parse_limits(content)


def limits_content(store: Store, commit: str) -> bytes | None:
    if not (node := lookup(store.tree, store.commit(commit).tree, LIMITS_FILE)):
        return None
    if not (blob := blob_of(node)):
        raise _invalid(_IN_VAULT, "It is no file.")
    return store.get(blob).data


def parse_limits(content: bytes, file: str = _IN_VAULT) -> Limits:
    try:
        return Limits.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except ValidationError as error:
        fault = describe_faults(error)
    except UnicodeDecodeError:
        fault = "It is not UTF-8."
    except (ValueError, RecursionError) as error:
        fault = f"It is not valid TOML: {error}."
    raise _invalid(file, fault)


def with_limits(content: bytes | None, added: Limits) -> bytes:
    """The file's content with more limits. Its comments, BOM and line endings stay."""
    import tomlkit

    held = parse_limits(content := _HEADER if content is None else content)
    if (wanted := held.plus(added)) == held:
        return content
    document = tomlkit.parse(content.decode("utf-8-sig").replace("\r\n", "\n"))

    def table(key: Sequence[str]) -> Any:
        found: Any = document
        for part in key:
            if part not in found:
                found[part] = {}
            found = found[part]
        return found

    for key, globs in wanted.lists.items():
        if new := globs[len(held.lists.get(key, ())) :]:
            if isinstance(array := table(key[:-1]).get(key[-1]), list):
                array.extend(new)
            else:
                table(key[:-1])[key[-1]] = list(globs)
    if wanted.context.writable != held.context.writable:
        table(["context"])["writable"] = wanted.context.writable
    text = tomlkit.dumps(document).replace("\n", "\r\n" if b"\r\n" in content else "\n")
    edited = text.encode("utf-8-sig" if content.startswith(BOM_UTF8) else "utf-8")
    with suppress(VaultError):  # A second parser must find just what was meant.
        if parse_limits(edited) == wanted:
            return edited
    raise VaultError(
        "invalid_limits",
        f"{_IN_VAULT} cannot be edited safely. With Git, write its tables as [context] and "
        "[projects.NAME], and run this again.",
    )


def _invalid(file: str, fault: str) -> VaultError:
    return VaultError(
        "invalid_limits",
        f"{file} says what is hidden and protected, and cannot be read. {fault} "
        "The user must correct it with Git, or write it anew with `journal init --reset`.",
    )

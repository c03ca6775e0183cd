"""The limits that the owner keeps in the vault. They bind servers and hooks, and only narrow."""

import tomllib
from dataclasses import replace

from pydantic import Field, StrictBool, ValidationError

from journal.errors import VaultError
from journal.permissions import Globs, Permissions
from journal.request import Frozen, describe_faults
from projector.git.store import Store
from projector.git.trees import blob_of, lookup

LIMITS_FILE = ".vault-journal.toml"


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

    def narrow(self, permissions: Permissions) -> Permissions:
        chosen = () if self.context.writable else (self.context, *self.projects.values())
        protect = [*permissions.protect, *self.protect, *(n for c in chosen for n in c.notes)]
        return replace(permissions, hide=(*permissions.hide, *self.hide), protect=tuple(protect))


def read_limits(store: Store, commit: str) -> Limits:
    """Raises `invalid_limits` if the file does not parse."""
    if not (node := lookup(store.tree, store.commit(commit).tree, LIMITS_FILE)):
        return Limits()
    try:
        if not (blob := blob_of(node)):
            raise ValueError("it is no file")
        return Limits.model_validate(tomllib.loads(store.get(blob).data.decode("utf-8-sig")))
    except ValidationError as error:
        fault = describe_faults(error)
    except UnicodeDecodeError:
        fault = "It is not UTF-8."
    except (ValueError, RecursionError) as error:
        fault = f"It is not valid TOML: {error}."
    raise VaultError(
        "invalid_limits",
        f"The vault's {LIMITS_FILE} says what is hidden and protected, and cannot be read. {fault} "
        "The user must correct it with Git, or write it anew with `journal init --reset`.",
    )

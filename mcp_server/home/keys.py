"""Which journal and cache an address has, after a repository was renamed."""

from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from journal.errors import VaultError
from journal.folder import make_folder
from projector.plumbing.files import write_atomically

_KEYS = TypeAdapter(dict[str, str], config=ConfigDict(defer_build=True))


def stored_key(home: Path, key: str) -> str:
    return _read(home).get(key, key)


def swap_keys(home: Path, one: str, other: str) -> None:
    """No file moves, so it is one step, and a running server goes on with the same journal."""
    keys = _read(home)
    keys |= {one: keys.get(other, other), other: keys.get(one, one)}
    make_folder(_file(home).parent)
    write_atomically(_file(home), _KEYS.dump_json(keys, indent=1))


def _read(home: Path) -> dict[str, str]:
    try:
        return _KEYS.validate_json(_file(home).read_bytes())
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise VaultError(
            "invalid_settings",
            f"{_file(home)} is damaged. Delete it, and run `journal init NEW --from OLD` again.",
        ) from None


def _file(home: Path) -> Path:
    return home / "journals" / "renamed.json"

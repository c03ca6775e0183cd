"""Settings: flags, then JOURNAL_* variables, then <home>/config.toml."""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, PrivateAttr, ValidationError

from journal.errors import VaultError, not_utf8
from journal.folder import make_folder
from journal.permissions import Globs, Permissions
from journal.request import Frozen, describe_faults

_NOT_A_BRANCH = re.compile(
    r"[\x00-\x20\x7f\ud800-\udfff~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[-/]|[./]$|^$"
)
# These describe one remote, so the config's values never apply to another.
OF_REMOTE = ("branch", "github_api")
# No source can take away what another one gives of these.
ADDED_UP = ("hide", "protect")
GLOBS = ("writable", "protect", "hide")


def _branch(name: str) -> str:
    if _NOT_A_BRANCH.search(name):
        raise ValueError("Git does not allow this branch name")
    return name


class Named(NamedTuple):
    """A remote as one source of settings gives it."""

    source: str
    remote: str
    github_api: str | None


class Bootstrap(Frozen):
    notes: Globs = ()
    budget: int | None = None
    writable: bool = False
    """Otherwise no tool may write its notes, or the projects'."""


class Project(Frozen):
    folder: Path | None = None
    notes: Globs = ()


class Settings(Frozen):
    home: Path
    remote: str | None = None
    branch: Annotated[str, AfterValidator(_branch)] | None = None
    github_api: str | None = None
    timeout: float = Field(45, gt=0, le=3600)
    # The lower bound leaves room for a conflict's whole `their_diff`.
    reply_limit: int = Field(32_000, ge=10_000, le=1_000_000)
    read_only: bool = False
    allow_restructure: bool = False
    strict: bool = True
    writable: Globs = ()
    protect: Globs = ()
    hide: Globs = ()
    machine: str | None = None
    model: str | None = None
    context: Bootstrap = Field(default_factory=Bootstrap)
    projects: dict[str, Project] = Field(default_factory=dict)
    _given: dict[str, Any] | None = PrivateAttr(None)
    _named: tuple[Named, ...] = PrivateAttr(())

    @property
    def named_remotes(self) -> tuple[Named, ...]:
        """JOURNAL_REMOTE, the config's, the launch's, and last the one that a copy turned to."""
        own = (
            [Named("the remote that was named", self.remote, self.github_api)]
            if self.remote
            else []
        )
        return *self._named, *own

    @property
    def given(self) -> dict[str, Any]:
        """What came from flags and variables, and not from the config."""
        return self.model_dump(exclude_unset=True) if self._given is None else dict(self._given)

    @property
    def permissions(self) -> Permissions:
        return Permissions(
            self.read_only, self.allow_restructure, self.writable, self.protect, self.hide
        )

    @property
    def for_tools(self) -> "Settings":
        """A model that could write the standing context could instruct every later one."""
        chosen = [*self.context.notes, *(glob for p in self.projects.values() for glob in p.notes)]
        protect = dict.fromkeys([*self.protect, *(() if self.context.writable else chosen)])
        return self.model_copy(update={"protect": tuple(protect)})

    @property
    def config_file(self) -> Path:
        return self.home / "config.toml"

    @property
    def embedded_path(self) -> Path:
        return (self.home / "vault.git").resolve()

    @property
    def unfinished_file(self) -> Path:
        """Exists while `init` has work left, and holds the limits that it has yet to save."""
        return self.home / "unfinished-init.toml"

    def for_client(self) -> "Settings":
        """What a server or hook that was launched with these settings must obey at this moment."""
        given = self.given
        # Earlier releases registered the embedded vault's path when no remote was chosen.
        named = given.get("remote")
        if (
            named
            and Path(named) == self.embedded_path
            and _read_config(self.config_file).get("remote")
        ):
            given = {k: v for k, v in given.items() if k not in ("remote", *OF_REMOTE)}
        settings = _with_config(given)
        if not (content := content_of(self.unfinished_file)):
            return settings
        from projector.mirror.limits import parse_limits

        narrowed = parse_limits(content, str(self.unfinished_file)).narrow(settings.permissions)
        return settings.model_copy(update={name: getattr(narrowed, name) for name in ADDED_UP})


def load_settings(flags: Mapping[str, Any]) -> Settings:
    """A flag that is None was not given."""
    names = Settings.model_fields.keys() - {"context", "projects"}
    variables = {name: os.environ.get(f"JOURNAL_{name.upper()}") for name in names}
    given = overlaid(
        {name: value for name, value in variables.items() if value},
        {name: value for name, value in flags.items() if value is not None},
    )
    given["home"] = home_at(given.get("home"))
    if isinstance(given.get("remote"), Path):
        given["remote"] = str(given["remote"].expanduser().absolute())
    return _with_config(given)


def home_at(named: str | Path | None) -> Path:
    return Path(os.path.expanduser(named or "~/.vault-journal")).resolve()  # noqa: PTH111


def overlaid(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    both = {**lower, **upper}
    for name in lower.keys() & upper.keys() & set(ADDED_UP):
        sides = (lower[name], upper[name])
        both[name] = [g for s in sides for g in (s if isinstance(s, list | tuple) else [s])]
    return both


def content_of(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def _with_config(given: dict[str, Any]) -> Settings:
    file = given["home"] / "config.toml"
    stored = _read_config(file)
    if re.fullmatch(r"[^:/\\~][^:]*", remote := str(stored.get("remote", "")).strip()):
        stored["remote"] = str(file.parent / remote)  # Clients start in any folder.
    named = _named_outside(stored, file)
    if any(name in stored for name in OF_REMOTE) and not _same_remote(given, stored):
        stored = {name: value for name, value in stored.items() if name not in OF_REMOTE}
    try:
        settings = Settings.model_validate(overlaid(stored, given))
    except ValidationError as error:
        raise VaultError(
            "invalid_settings",
            f"{describe_faults(error)} Correct it in the flags, the JOURNAL_* variables or {file}.",
        ) from None
    settings._given = given
    settings._named = (*named, *settings.named_remotes)
    return settings


def _named_outside(stored: Mapping[str, Any], file: Path) -> list[Named]:
    """The remotes of the variables and the config. No flag changes where they point."""
    named, stored_api = [], str(stored.get("github_api", "")) or None
    if remote := os.environ.get("JOURNAL_REMOTE"):
        api = os.environ.get("JOURNAL_GITHUB_API") or None
        with suppress(VaultError):  # A flag may stand in for a remote that does not parse.
            if not api and stored_api and _same_remote({"remote": remote}, stored):
                api = stored_api
        named.append(Named("JOURNAL_REMOTE", remote, api))
    if stored.get("remote"):
        named.append(Named(f"the remote in {file}", str(stored["remote"]), stored_api))
    return named


def store_settings(file: Path, values: Mapping[str, str | None]) -> None:
    """None removes a key. Comments and other keys stay."""
    import tomlkit

    from projector.plumbing.files import write_atomically

    document = tomlkit.parse(file.read_text(encoding="utf-8-sig") if file.exists() else "")
    for name, value in values.items():
        if value is None:
            document.pop(name, None)
        else:
            document[name] = value
    make_folder(file.parent)
    write_atomically(file, tomlkit.dumps(document).encode(), private=True)


def _read_config(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise VaultError("invalid_settings", not_utf8(str(file)).message) from None
    except tomllib.TOMLDecodeError as error:
        raise VaultError(
            "invalid_settings",
            f"{file} is not valid TOML: {error}. Put Windows paths in 'single quotes'.",
        ) from None


def _same_remote(given: Mapping[str, Any], stored: Mapping[str, Any]) -> bool:
    if given.get("remote") in (None, stored.get("remote")):
        return True
    if "remote" not in stored:
        return False
    from projector.remotes.address import parse_address

    api = stored.get("github_api")
    keys = {parse_address(str(side["remote"]), api and str(api)).key for side in (given, stored)}
    return len(keys) == 1

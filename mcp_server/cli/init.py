"""The command that gives a home its remote."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from journal.errors import VaultError
from journal.text import UNPRINTABLE
from mcp_server.cli.command import CLIENT, AllowPublic, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.cli.result import Result
from mcp_server.cli.show import say
from mcp_server.home.credentials import variable_token
from mcp_server.home.hints import hint, hinted
from mcp_server.home.settings import Settings, load_settings


def init(
    settings: Settings,
    remote_argument: Annotated[
        str | None, Argument(metavar="[REMOTE]", help="The same as --remote.")
    ] = None,
    allow_public: AllowPublic = False,
    moved_from: Annotated[
        str | None,
        Option("--from", metavar="REMOTE", help="Its old address, if that is not the stored one."),
    ] = None,
    reset: Annotated[
        bool, Option("--reset", help="Replace the vault's limits with those of this launch.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Accept a glob that matches nothing.")] = False,
) -> Result:
    """Make a remote this home's vault, and give it a first commit if it is empty.

    Create the GitHub repository first, as a private one. A local path is created for you.
    If the repository was renamed or transferred, give its new address: the journal and the
    tokens come along.

    The embedded vault's notes come along too, never over another note. Exits 1 if any is left.
    --hide, --protect and the config's standing context are added to the vault's own limits,
    which bind every server and hook on every machine.

    \b
    Examples:
      journal init github:me/vault
      journal init D:/vaults/work.git
      journal init --hide private --protect identity.md
    """
    from mcp_server.setup import embedded, finishing
    from mcp_server.setup.globs import check_globs, files_of
    from mcp_server.setup.renaming import follow_renaming
    from mcp_server.vault import wiring
    from mcp_server.vault.wiring import (
        address_of,
        credentials_for,
        needs_token,
        settings_for,
        store_remote,
        unlimited,
    )
    from projector.git.store import create_bare
    from projector.mirror.limits import Limits, read_limits
    from projector.remotes.address import check_unambiguous
    from projector.remotes.remote import PUBLIC, Declined, Unreachable, public_warning
    from projector.write.start import start

    settings.permissions.check_paths([])
    check_unambiguous(settings.given.get("remote", ""))
    if "writable" in settings.given:
        raise VaultError(
            "usage",
            "The vault cannot hold `writable`. Give it to `journal install`, or put it in "
            f"{settings.config_file}.",
        )
    old = (
        settings_for(settings, moved_from) if moved_from else load_settings({"home": settings.home})
    )
    settings, moved_from, moving = follow_renaming(
        old.model_copy(update={"timeout": settings.timeout}), settings
    )
    where = address_of(settings)
    path = Path(where.path)
    waiting, own = embedded.waiting(settings), finishing.limits_of(settings)
    if UNPRINTABLE.search("".join(own.globs)):
        raise VaultError("invalid_settings", "A glob has a control character, or is not UTF-8.")
    inherited = Limits() if reset else finishing.inherited_limits(settings, waiting)

    def check_limits(head: str | None) -> None:
        held = read_limits(vault.mirror.store, head) if head and not reset else Limits()
        known = held.plus(inherited).globs
        if not force and (new := [glob for glob in own.globs if glob not in known]):
            check_globs(new, [*files_of(vault, head), *waiting.paths])

    with open_vault(unlimited(settings)) as vault:
        if settings.remote and where.scheme == "file" and not any(path.glob("*")):
            check_limits(None)
            create_bare(path, settings.branch or "main")
        elif settings.remote and where.scheme == "file" and not (path / "HEAD").exists():
            raise VaultError(
                "not_empty", f"{path} holds other files. Name a new folder or a bare repository."
            )
        if allow_public:
            wiring.allow_public(settings)
        public = None
        try:
            public = vault.mirror.remote.is_public(vault.mirror.patience)
            if public and not wiring.public_allowed(settings):
                raise VaultError(PUBLIC, public_warning(vault.name))
            check_limits(vault.mirror.fetch())
            head, started = start(vault.launch)
        except Unreachable as error:
            # Storing the remote would also hand it a JOURNAL_TOKEN that is another host's.
            if not needs_token(settings) or variable_token():
                raise
            token = credentials_for(settings).token("write", wiring.token_url(settings))
            missing = isinstance(error, Declined) and not token
            if not missing and error.code != "unauthorized":
                raise
            head, started = None, False  # `journal login` finishes the work.
        branch, limits = vault.mirror.branch.name, inherited.plus(own)
        if head or limits != Limits() or waiting.head:
            finishing.begin(settings, limits)
        store_remote(settings)
        if head:
            done = finishing.finish(vault, CLIENT, reset, ProgressLine())
        else:
            later = [f"`journal login` saves the limits: {limits.listed()}."] * bool(limits.globs)
            later += ["`journal login` brings the embedded vault's notes along."] * bool(
                waiting.paths
            )
            later += ["Nothing was reset: run this again after `journal login`."] * reset
            done = finishing.Finished(remarks=tuple(later), whole=not reset)
    remarks = [
        *filter(None, [moving]),
        *done.remarks,
        *_clients_elsewhere(settings),
        *_token_turned(settings),
    ]

    def as_text() -> None:
        config = settings.config_file
        if head is None:
            say(
                f"Stored {vault.name} in {config}. It needs a token. Next: ",
                hint(settings, "journal login"),
            )
        else:
            verb = "Started" if started else "Connected to"
            say(f"{verb} {vault.name}, branch {branch}, at {head}.")
            say(f"Settings are in {config}. Next: ", hint(settings, "journal install"))
        for line in remarks:
            say(hinted(settings, line))

    data = (
        {"vault": vault.name, "branch": branch, "head": head, "started": started}
        | {"public": public, "config": settings.config_file}
        | {"moved_from": moved_from, "message": " ".join(remarks) or None}
        | done.model_dump(include={"limits_saved", "brought", "left_out"})
    )
    return Result(data, as_text, "fine" if done.whole else "failed")


def _token_turned(before: Settings) -> Iterator[str]:
    """Warns if JOURNAL_TOKEN, which goes to the host of the config's remote, changes hosts."""
    from mcp_server.home.token_host import token_host

    was = token_host(before.named_remotes).site
    now = token_host(load_settings({"home": before.home}).named_remotes).site
    if variable_token() and was and now and was != now:
        yield f"JOURNAL_TOKEN belonged to {was}. Unset or replace it: it now goes to {now}."


def _clients_elsewhere(settings: Settings) -> Iterator[str]:
    """Warns of each client that is registered with another remote, and so goes on using it."""
    from mcp_server.hosts import claude, codex
    from mcp_server.vault.wiring import address_of

    for name, host in (("claude", claude), ("codex", codex)):
        with suppress(VaultError, OSError):  # `doctor` reports a config that cannot be read.
            flags = host.earlier().flags
            if "remote" in flags and Path(flags.get("home", "")) == settings.home:
                theirs = address_of(load_settings(flags).for_client())
                if theirs.key != address_of(settings).key:
                    yield (
                        f"{name} is registered for {theirs.name}, and goes on saving there. To "
                        f"move it, run `journal install {name}` and restart it."
                    )

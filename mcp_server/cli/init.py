from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from journal.errors import VaultError
from mcp_server.cli.command import Json, open_vault
from mcp_server.credentials import variable_token
from mcp_server.settings import Settings, load_settings


def init(
    settings: Settings,
    remote_argument: Annotated[
        str | None, Argument(metavar="[REMOTE]", help="The same as --remote.")
    ] = None,
    allow_public: Annotated[
        bool, Option("--allow-public", help="Accept a GitHub repository that anyone can read.")
    ] = False,
    moved_from: Annotated[
        str | None,
        Option("--from", metavar="REMOTE", help="Its old address, if that is not the stored one."),
    ] = None,
    as_json: Json = False,
) -> int:
    """Make a remote this home's vault, and give it a first commit if it is empty.

    Create the GitHub repository first, as a private one. A local path is created for you.
    If the repository was renamed or transferred, give its new address: the journal and the
    tokens come along.

    \b
    Examples:
      journal init github:me/vault
      journal init D:/vaults/work.git
    """
    from mcp_server.cli.show import say, show_json
    from mcp_server.renaming import follow_renaming
    from mcp_server.wiring import (
        address_of,
        credentials_for,
        needs_token,
        settings_for,
        store_remote,
    )
    from projector.git.store import create_bare
    from projector.remotes.remote import Declined, Unreachable

    settings.permissions.check_paths([])
    old = (
        settings_for(settings, moved_from) if moved_from else load_settings({"home": settings.home})
    )
    settings, moved_from, moving = follow_renaming(
        old.model_copy(update={"timeout": settings.timeout}), settings
    )
    where = address_of(settings)
    path = Path(where.path)
    with open_vault(settings) as vault:
        if settings.remote and where.scheme == "file" and not any(path.glob("*")):
            create_bare(path, settings.branch or "main")
        elif settings.remote and where.scheme == "file" and not (path / "HEAD").exists():
            raise VaultError(
                "not_empty", f"{path} holds other files. Name a new folder or a bare repository."
            )
        public = None
        try:
            public = vault.is_public()
            if public and not allow_public:
                raise VaultError(
                    "public_repository",
                    f"{vault.name} is public, so anyone could read your notes. Make it private, "
                    "or pass --allow-public.",
                )
            head, started = vault.start()
        except Unreachable as error:
            if not needs_token(settings) or variable_token():
                raise
            missing = isinstance(error, Declined) and not credentials_for(settings).token("write")
            if not missing and error.code != "unauthorized":
                raise
            head, started = None, False  # `journal login` finishes the work.
        branch = vault.branch
    store_remote(settings)
    if as_json:
        show_json(
            {"vault": vault.name, "branch": branch, "head": head, "started": started}
            | {"public": public, "config": settings.config_file}
            | {"moved_from": moved_from, "message": moving or None}
        )
    elif head is None:
        say(f"Stored {vault.name} in {settings.config_file}. It needs a token. Next: journal login")
    else:
        say(
            "Started " if started else "Connected to ", f"{vault.name}, branch {branch}, at {head}."
        )
        say(f"Settings are in {settings.config_file}. Next: journal install")
    if moving and not as_json:
        say(moving)
    return 0

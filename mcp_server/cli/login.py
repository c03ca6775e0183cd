"""Commands that put a token into the keyring, and remove it."""

import getpass
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from journal.errors import VaultError
from mcp_server.cli.command import CLIENT
from mcp_server.cli.progress import ProgressLine
from mcp_server.cli.result import Result
from mcp_server.cli.show import remark, say
from mcp_server.home.credentials import Access, Credentials
from mcp_server.home.hints import hinted
from mcp_server.home.settings import Settings, load_settings

if TYPE_CHECKING:
    from mcp_server.vault import Vault

_MAX_TOKEN_CHARACTERS = 1000
_HOW = """Make a fine-grained token for {vault}
at https://github.com/settings/personal-access-tokens/new (on another host, in its settings):
  Resource owner      {owner}. An organisation may have to approve the token before it works.
  Repository access   Only select repositories: this one
  Permissions         Contents: {permission}. Nothing else.
If you are only a collaborator on someone else's repository, make a classic token with the scope
repo instead. That one can write to all of your repositories."""


def login(settings: Settings) -> Result:
    """Check a token and keep it in the system's keyring. It comes from a hidden prompt or stdin.

    With --read-only it is kept as the read token, the only one that a read-only server loads.

    \b
    Examples:
      journal login
      journal login --read-only
    """
    from mcp_server.vault.wiring import address_of, token_url, unlimited, wire

    credentials = _credentials(settings)
    access: Access = "read" if settings.read_only else "write"
    credentials.stored(access)  # Fails now if there is no keyring, before a token is made.
    permission = "Read-only" if settings.read_only else "Read and write"
    address = address_of(settings)
    owner = address.repository.rpartition("/")[0] or "The repository's owner"
    remark(_HOW.format(vault=address.name, owner=owner, permission=permission))
    token = _ask()
    with wire(unlimited(settings), lambda *_: token) as vault:
        head, notes = _try_out(vault)
        credentials.store(access, token)
        remarks, whole = _finish_init(vault, head)
    notes = [*remarks, *notes]
    if credentials.variable_for(token_url(settings)):
        notes.append("JOURNAL_TOKEN is set, and is used instead until you unset it.")
    message = " ".join([f"The {access} token for {vault.name} is in the keyring.", *notes])
    data = {"vault": vault.name, "access": access, "head": head, "message": message}
    return Result(data, lambda: say(hinted(settings, message)), "fine" if whole else "failed")


def logout(settings: Settings) -> Result:
    """Remove this vault's tokens from the keyring; with --read-only, only the read token.

    \b
    Examples:
      journal logout
    """
    credentials = _credentials(settings)
    kinds: list[Access] = ["read"] if settings.read_only else ["read", "write"]
    removed = [access for access in kinds if credentials.remove(access)]
    if removed:
        message = (
            f"Removed the {' and the '.join(removed)} token. It stays valid until you revoke it."
        )
    else:
        message = "The keyring has no token for this vault."
    return Result({"removed": removed}, lambda: say(message))


def _credentials(settings: Settings) -> Credentials:
    from mcp_server.vault.wiring import credentials_for, needs_token

    if not needs_token(settings):
        raise VaultError(
            "usage",
            "This vault needs no token. For GitHub, run `journal init github:OWNER/REPO` first.",
        )
    return credentials_for(settings)


def _ask() -> str:
    if sys.stdin.isatty():
        token = getpass.getpass("Token (hidden; paste it and press Enter): ")
    else:
        # Older Git Bash gives a program a pipe for the keyboard, and never closes it.
        remark("Token (not hidden if you type here; paste it and press Enter):")
        token = sys.stdin.buffer.readline(4 * _MAX_TOKEN_CHARACTERS).decode("utf-8-sig", "replace")
    if not re.fullmatch(rf"[!-~]{{1,{_MAX_TOKEN_CHARACTERS}}}", token := token.strip()):
        raise VaultError(
            "invalid_token",
            "That is not a token, which is one line of plain ASCII. If Ctrl+V did not paste, "
            "right-click instead.",
        )
    return token


def _is_remote_of_home(settings: Settings) -> bool:
    from mcp_server.vault.wiring import address_of

    return address_of(load_settings({"home": settings.home})).key == address_of(settings).key


def _is_public_without_consent(vault: "Vault") -> bool:
    from mcp_server.vault.wiring import public_allowed

    return not public_allowed(vault.settings) and bool(
        vault.mirror.remote.is_public(vault.mirror.patience)
    )


def _finish_init(vault: "Vault", head: str | None) -> tuple[Sequence[str], bool]:
    """What to tell the user of the work that `init` left, and whether nothing went wrong."""
    from mcp_server.setup.finishing import finish

    settings = vault.settings
    if not (settings.unfinished_file.exists() and _is_remote_of_home(settings)):
        return [], True
    try:
        if head is None or settings.read_only or _is_public_without_consent(vault):
            return ["`journal init` has work left: run it again."], True
        done = finish(vault, CLIENT, progress=ProgressLine())
    except VaultError as error:
        return [error.message], False
    return done.remarks, done.whole


def _try_out(vault: "Vault") -> tuple[str | None, list[str]]:
    """The head, and what to tell the user. Also finishes an `init` that had no token yet."""
    from mcp_server.vault.wiring import address_of, public_allowed
    from projector.remotes.remote import Declined, Unreachable
    from projector.write.start import check_push_access

    settings = vault.settings
    try:
        head = vault.mirror.fetch()
        visibility = vault.mirror.remote.visibility(vault.mirror.patience)
        if head and not settings.read_only:
            check_push_access(vault.mirror, head)
    except Declined as error:
        raise VaultError(error.code, f"The token was not kept. {error.message}") from None
    except Unreachable as error:
        return None, [f"It could not be checked. {error.message}"]
    if visibility == "internal" and head:
        return head, ["The repository is internal: all of its enterprise can read it."]
    if visibility == "public" and not public_allowed(settings):
        return head, ["The repository is public: anyone can read it. Make it private."]
    if head and address_of(settings).scheme == "ssh" and not settings.read_only:
        return head, ["It can read; whether it may write was not checked. Next: `journal install`."]
    if head:
        return head, ["It works. Next: `journal install`."]
    from projector.write.start import start, was_used

    if settings.read_only or not _is_remote_of_home(settings) or was_used(vault.launch):
        return None, ["The repository is empty. Next: `journal init`, `restore` or `replay`."]
    try:
        head = start(vault.launch)[0]
    except VaultError as error:
        raise VaultError(error.code, f"The token was not kept. {error.message}") from None
    return head, ["Started the vault. Next: `journal install`."]

"""What a registration holds: what `install` was given, and the limits of the one before it."""

from collections.abc import Iterator
from typing import Any

from mcp_server.home.settings import GLOBS, Settings, overlaid
from mcp_server.hosts.launch import Earlier, spelled
from mcp_server.vault.wiring import address_of

LIMITS = ("read_only", *GLOBS)


def to_register(settings: Settings, earlier: Earlier) -> Settings:
    """The flags given now, and the earlier limits. The server reads the config for itself."""
    given = settings.given
    if "remote" in given:
        given["remote"] = address_of(settings).url
    kept = {name: value for name, value in earlier.flags.items() if name in LIMITS}
    both = overlaid(kept, given)
    return Settings.model_validate(both | ({"read_only": True} if "read_only" in kept else {}))


def new_globs(registered: Settings, earlier: Earlier) -> list[str]:
    known = {glob for name in GLOBS for glob in earlier.flags.get(name, ())}
    return [glob for name in GLOBS for glob in getattr(registered, name) if glob not in known]


def changes(client: str, earlier: Earlier, now: Settings, reset: bool) -> Iterator[str]:
    """Says what became of each part of the earlier registration."""
    kept: dict[str, Any] = {}
    dropped: dict[str, Any] = {}
    for name, was in earlier.flags.items():
        value = getattr(now, name)
        if name in GLOBS:
            kept[name] = [glob for glob in was if glob in value]
            dropped[name] = [glob for glob in was if glob not in value]
        elif str(was) != str(value):
            dropped[name] = was
        elif name in LIMITS:
            kept[name] = was
    if not reset and (flags := spelled(kept)):
        yield f"Kept for {client}: {flags} (--reset drops them)"
    if flags := spelled(dropped):
        yield f"Dropped for {client}: {flags}"
    for choice in earlier.choices:
        yield (
            f"Undone by --reset: {choice}" if reset else f"Kept, unless you pass --reset: {choice}"
        )

"""What a launch may write. Built from settings alone, never from a request."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import BeforeValidator

from journal.errors import VaultError
from journal.request import RESTRUCTURING, Request
from journal.text import folded, quoted


def _split(value: object) -> object:
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        return value
    return tuple(dict.fromkeys(g.strip() for text in texts for g in text.split(";") if g.strip()))


Globs = Annotated[tuple[str, ...], BeforeValidator(_split)]
"""Given as one text or a list of them. In either, `;` separates two globs."""


def matches(path: str, glob: str) -> bool:
    """Whether `glob` names `path` or a folder above it. `*` crosses folders; `.md` is implied.

    Case and normalisation are ignored, so that no other spelling slips past `--protect`.
    The glob is also tried literally, because names such as `[draft] plan.md` are common.
    """
    path = folded(path)
    glob = folded(glob.strip()).replace("\\", "/").removeprefix("./").strip("/")
    if path == f"{glob}.md" or f"{path}/".startswith(f"{glob}/"):
        return True
    forms = {glob, glob.replace("**/", "")}
    return any(fnmatchcase(path, form + end) for form in forms for end in ("", ".md", "/*"))


@dataclass(frozen=True)
class Permissions:
    read_only: bool = False
    allow_restructure: bool = False
    writable: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()

    def check(self, request: Request) -> None:
        self.check_paths(request.paths)
        if not self.allow_restructure and any(
            isinstance(c, RESTRUCTURING) for c in request.changes
        ):
            raise VaultError(
                "restructure_not_allowed",
                "This launch may not delete or move notes. The user can allow that with "
                "--allow-restructure.",
            )

    def check_paths(self, paths: Iterable[str]) -> None:
        if self.read_only:
            raise VaultError(
                "read_only", "This launch is read-only. Only the user can change its settings."
            )
        paths = list(paths)
        if any(matches(path, glob) for path in paths for glob in self.hide):
            # It names no path, since a carried or resumed request's paths were not sent now.
            raise VaultError(
                "not_writable", "A path is outside what this launch may write. Choose another."
            )
        for path in paths:
            if any(matches(path, glob) for glob in self.protect):
                raise VaultError(
                    "protected",
                    f"{quoted(path)} is protected by the user's settings. "
                    "Only the user can write there.",
                )
            if self.writable and not any(matches(path, glob) for glob in self.writable):
                raise VaultError(
                    "not_writable",
                    f"{quoted(path)} is outside what this launch may write: "
                    f"{', '.join(self.writable)}. Choose a path there.",
                )

"""Notices an installation that a client may not find, now or later."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def location_warnings(program: Path) -> list[str]:
    """`program` is a registered interpreter."""
    for path in (program, *_base_folder(program)):
        if private := next(_private_copies(path), None):
            return [
                f"{private} lies in an app's private folder: other programs may not see it, and "
                "it goes when that app is reset. From a terminal outside any app, install "
                "vault-journal again, then run `journal install`."
            ]
    # uv tags every environment as a cache, so only a tag above the environment counts.
    for folder in program.parents[2:]:
        if (folder / "CACHEDIR.TAG").exists():
            return [
                f"{program} lies in a cache, as with uvx or `pipx run`, and goes when that is "
                "cleaned. Use `uv tool install` or `pipx install`, then run `journal install`."
            ]
    return []


def _base_folder(program: Path) -> Iterator[Path]:
    """The folder of the Python that a virtual environment was made from, and cannot run without."""
    with suppress(OSError):
        text = (program.parent.parent / "pyvenv.cfg").read_text("utf-8", "replace")
        yield from map(Path, re.findall(r"(?m)^home *= *(.+)$", text))


def _private_copies(path: Path) -> Iterator[Path]:
    """Windows redirects what a packaged (MSIX) app and its children write under AppData into the
    package's LocalCache. They go on seeing the plain path, and other programs see nothing."""
    names = [part.lower() for part in path.parts]
    for index in (i for i, name in enumerate(names) if name == "appdata"):
        below = names[index + 1 :]
        if below[:2] == ["local", "packages"] and below[3:4] == ["localcache"]:
            yield path
        packages = Path(*path.parts[: index + 1], "Local", "Packages")
        for cache in packages.glob("*/LocalCache"):
            with suppress(OSError):  # Some packages' folders cannot be read.
                if (copy := cache.joinpath(*path.parts[index + 1 :])).exists():
                    yield copy

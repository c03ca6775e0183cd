"""Unpacks what the first release stored. `make.py` says how it was made."""

import json
import shutil
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"


def load(name):
    return json.loads((FIXTURES / f"{name}.json").read_bytes())


def unpack(name, folder):
    shutil.unpack_archive(FIXTURES / f"{name}.zip", folder)
    return folder


def as_embedded(name, home):
    """The stored home, with its remote as the embedded vault, since the stand-in is gone."""
    folder = unpack(name, home.with_name("unpacked"))
    (folder / "home").rename(home)
    (folder / "remote.git").rename(home / "vault.git")
    (home / "config.toml").unlink(missing_ok=True)
    for path in [*home.glob("journals/*"), *home.glob("cache/*")]:
        path.rename(path.with_stem("embedded"))
    return home

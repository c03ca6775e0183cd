"""Unpacks what each release stored. The `make_*.py` scripts say how it was made."""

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


def cut_to(now, then):
    """`now` without the fields that have been added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: cut_to(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(cut_to, now, then))
    return now


def assert_statuses(vault, then):
    now = {request_id: vault.status(request_id).model_dump(mode="json") for request_id in then}
    assert cut_to(now, then) == then

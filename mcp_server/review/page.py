"""Turns a review into HTML. The templates escape every value, and the policy allows only the
page's own style and script, by their hashes."""

import base64
import hashlib
import json
import os
import re
import sys
import webbrowser
from collections import Counter
from datetime import datetime
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from journal.errors import VaultError
from journal.folder import make_folder
from mcp_server.home.settings import Settings
from mcp_server.review.chart import bars
from mcp_server.review.commands import Commands
from mcp_server.review.strings import STRINGS, english, nothing_key, spelled
from mcp_server.review.unshown import anchor, unshown
from projector.plumbing.files import write_atomically
from projector.plumbing.wording import moment
from projector.views.review import Review
from projector.views.review_changes import printable

_COLOURS = 6
_SCRIPTS = ("language.js", "filter.js", "keys.js")
# The index of unshown words gets what is left of this size, which grows past 1,000 writes.
_PAGE_BYTES, _BYTES_A_WRITE = 4_900_000, 1_500
# How the page of every release begins.
_HEAD = re.compile(
    rb'(\xef\xbb\xbf)?\s*<!doctype html>\s*<html lang="en">\s*<head>\s*<meta charset="utf-8">\s*'
    rb'<meta http-equiv="Content-Security-Policy" content="default-src [^>]*>(\s*<meta [^>]*>)*\s*'
    rb"<title>Review of "
)


def write_page(review: Review, settings: Settings, file: Path) -> None:
    _check_replaceable(file)
    page = render(review, Commands(settings)).encode()
    make_folder(file.parent)
    write_atomically(file, page, private=True)


def open_page(file: Path) -> bool:
    """Windows cannot open a URL with a percent-encoded Korean name. macOS takes only URLs."""
    file = file.resolve()
    return webbrowser.open(file.as_uri() if sys.platform == "darwin" else str(file))


def render(review: Review, commands: Commands) -> str:
    style = _file("page.css")
    strings = f'"use strict";\nconst STRINGS = {json.dumps(STRINGS, ensure_ascii=False)};\n'
    script = strings + "".join(map(_file, _SCRIPTS))
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
    environment = _environment(review, commands)
    body = environment.get_template("page.html").render(
        policy=policy + "base-uri 'none'; form-action 'none'", style=Markup(style)
    )
    size = _PAGE_BYTES + _BYTES_A_WRITE * max(len(review.writes) - 1000, 0)
    index = unshown(review.writes, size - len((body + script).encode()))
    return f'{body}<div id="unshown" hidden>{index}</div><script>{script}</script></body></html>'


def _environment(review: Review, commands: Commands) -> Environment:
    environment = Environment(
        # Indentation is dropped, since it would be repeated for every write.
        loader=FunctionLoader(lambda name: re.sub(r"\n\s*", "", _file(name))),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    clients = Counter(write.client for write in review.writes).most_common()
    times = [review.made, *(w.time for w in review.writes), *(i.time for i in review.needs_you)]
    by_commit = {write.commit: write for write in review.writes}
    environment.filters |= {"anchor": anchor, "day": _day, "clock": _clock, "spelled": spelled}
    environment.filters["write"] = by_commit.__getitem__
    environment.globals |= {
        "review": review,
        "commands": commands,
        "by_commit": by_commit,
        "group_of": {commit: group for group in review.conversations for commit in group.commits},
        "flagged": {item.commit: item.kind for item in review.needs_you if item.commit},
        "clients": clients,
        "colours": {by: min(rank, _COLOURS - 1) for rank, (by, _) in enumerate(clients)},
        "bars": bars(review),
        # Summer time gives one zone two offsets.
        "zone": " / ".join(sorted({f"UTC{moment(time)[16:]}" for time in times if time})),
        "nothing_key": nothing_key(review.folder, review.by),
        "keys": STRINGS.keys(),
        "english": english,
    }
    return environment


def _check_replaceable(file: Path) -> None:
    if file.is_file():
        with file.open("rb") as page:
            if _HEAD.match(page.read(4096)):
                return
    if os.path.lexists(file):
        raise VaultError(
            "file_exists", f"{file} exists and is no review page, so it stays. Name another file."
        )


def _file(name: str) -> str:
    return (files("mcp_server.review") / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _day(time: datetime) -> str:
    return moment(time)[:10]


def _clock(time: datetime) -> str:
    return moment(time)[11:16]

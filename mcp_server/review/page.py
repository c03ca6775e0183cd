"""Turns a review into HTML. The template escapes every value, and the policy allows only the
page's own style and script, by their hashes."""

import base64
import hashlib
import os
import re
from collections import Counter
from datetime import date, datetime
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from journal.errors import VaultError
from journal.folder import make_folder
from journal.text import UNPRINTABLE
from mcp_server.review.chart import bars
from projector.plumbing.files import write_atomically
from projector.plumbing.wording import counted, moment
from projector.views.review import Review, ReviewedWrite

_COLOURS = 6
# How the page of every release begins.
_HEAD = re.compile(
    rb'(\xef\xbb\xbf)?\s*<!doctype html>\s*<html lang="en">\s*<head>\s*<meta charset="utf-8">\s*'
    rb'<meta http-equiv="Content-Security-Policy" content="default-src [^>]*>(\s*<meta [^>]*>)*\s*'
    rb"<title>Review of "
)


def render(review: Review) -> str:
    style, script = _file("page.css"), _file("page.js")
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
    days: dict[date, list[ReviewedWrite]] = {}
    for write in review.writes:
        days.setdefault(write.time.astimezone().date(), []).append(write)
    clients = Counter(write.by for write in review.writes).most_common()
    environment = Environment(autoescape=True, undefined=StrictUndefined, finalize=_printable)
    environment.filters |= {"counted": counted, "moment": moment, "clock": _clock}
    # Indentation is dropped, since it would be repeated for every write.
    template = re.sub(r"\n\s*", "", _file("page.html"))
    return environment.from_string(template).render(
        review=review,
        days=dict(sorted(days.items(), reverse=True)),
        clients=clients,
        colours={by: min(rank, _COLOURS - 1) for rank, (by, _) in enumerate(clients)},
        bars=bars(review.writes, review.made.astimezone().date()),
        policy=policy + "base-uri 'none'; form-action 'none'",
        style=Markup(style),
        script=Markup(script),
    )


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


def _printable(value: object) -> object:
    """A direction override in a note must not reorder the page around it."""
    if type(value) is not str:
        return value
    return UNPRINTABLE.sub(lambda found: "\t" if found[0] == "\t" else "\ufffd", value)


def _clock(time: datetime) -> str:
    return moment(time).partition(" ")[2].replace("+", " UTC+").replace("-", " UTC-")


def write_page(review: Review, file: Path) -> None:
    page = render(review).encode()
    _check_replaceable(file)
    make_folder(file.parent)
    write_atomically(file, page, private=True)

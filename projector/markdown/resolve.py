"""Which note a link means, by Obsidian's rules. Letter case and normalisation do not count."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from projector.markdown.links import Link, link_key

Lookup = Callable[[str], Sequence[str]]
"""Gives the paths of the notes with this `name_of`, or with this alias."""

_ATTACHMENT = re.compile(
    r"\.(avif|bmp|gif|jpe?g|png|svg|webp|flac|m4a|mp3|ogg|wav|3gp|mkv|mov|mp4|ogv|webm|pdf|base"
    r"|canvas|csv|docx?|hwpx?|html?|json|pptx?|txt|xlsx?|zip)$",
    re.I,
)


# A note with many backlinks has the same few paths resolved again and again.
_key = lru_cache(8192)(link_key)


@lru_cache(8192)
def name_of(path: str) -> str:
    """The key under which a note, or a link's target, is looked up."""
    return link_key(path).rpartition("/")[2].removesuffix(".md")


def by_name(paths: Iterable[str]) -> defaultdict[str, list[str]]:
    names = defaultdict(list)
    for path in paths:
        names[name_of(path)].append(path)
    return names


def is_attachment(target: str, wiki: bool) -> bool:
    """For a target that is no note: whether it was never meant to be one."""
    other_file = re.search(r"\.(?!md$)[a-z]\w{0,7}$|/$|^\.+$", target, re.I)
    return bool(_ATTACHMENT.search(target) or (other_file and not wiki))


def resolve_link(
    source: str, link: Link, named: Lookup, aliased: Lookup = lambda _: ()
) -> list[str]:
    """As `resolve`, but in `supersedes` and `superseded_by` a note's own name means another note
    of that name, if there is one."""

    def others(lookup: Lookup) -> Lookup:
        return lambda name: [path for path in lookup(name) if path != source]

    found = link.role and resolve(source, link.target, link.wiki, others(named), others(aliased))
    return found or resolve(source, link.target, link.wiki, named, aliased)


def resolve(
    source: str, target: str, wiki: bool, named: Lookup, aliased: Lookup = lambda _: ()
) -> list[str]:
    """The notes that `target` may mean in the note `source`: none if broken, best first."""
    if not target:
        return [source]
    wanted = link_key(target).removesuffix(".md") + ".md"
    candidates = [(_key(path), path) for path in named(name_of(target))]
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(link_key(source)), wanted))
    if wanted.startswith(("./", "../", "/")):
        places, ending = [beside.lstrip("/")], None
    else:
        places, ending = [wanted, beside] if wiki else [beside, wanted], f"/{wanted}"
    for place in places:
        if found := [path for key, path in candidates if key == place]:
            # Of two notes that differ by case alone, the one written like the link wins.
            name = target.rpartition("/")[2].removesuffix(".md") + ".md"
            exact = [path for path in found if path.endswith(name)]
            return exact or sorted(found)
    found = [path for key, path in candidates if ending and key.endswith(ending)]
    folder = source[: source.rfind("/") + 1]
    return sorted(
        found or (aliased(link_key(target)) if wiki else ()),
        key=lambda path: (not path.startswith(folder), len(path), path),
    )

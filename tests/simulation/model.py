"""What a request asks for, worked out without the product. It knows only `note`'s layout."""

import re
from contextlib import suppress
from itertools import permutations


def note(name, eol="\n"):
    text = f"---\nn: -1\n---\n# Top\n\n{name}\n\n# End\n\nSee [[c]].\nlast\n"
    return text.replace("\n", eol)


def asked_for(host, request):
    """The files of the request's base, with its changes made."""
    files = dict(host.versions[request["base_commit"]].files)
    for change in request["changes"]:
        path = change["path"]
        match change["op"]:
            case "create" | "replace":
                files[path] = change["content"].encode()
            case "restore":
                files[path] = host.versions[change["commit"]].files[path]
            case "delete":
                del files[path]
            case "move":
                files[change["to"]] = files.pop(path)
                old, new = (f"[[{p.removesuffix('.md')}]]".encode() for p in (path, change["to"]))
                files = {p: data.replace(old, new) for p, data in files.items()}
            case _:
                eol = "\r\n" if b"\r\n" in files[path] else "\n"
                text = _edited(files[path].decode().replace(eol, "\n"), change)
                files[path] = text.replace("\n", eol).encode()
    return files


def following_moves(host, request, files):
    """A carried request, with the path of each note that has left its place since.

    `files` are those that it landed with, which tell where the product found the note.
    """
    base = host.versions[request["base_commit"]]
    past = [host.versions[commit].files for commit in base.ancestors]
    named = [change["path"] for change in request["changes"]]
    changed = [path for path in base.files if files.get(path) != base.files[path]]
    others = [path for path in changed if path.endswith(".md") and path not in named]
    left = [p for p in named if {p in old for old in past} == {True, False}]
    for places in permutations([*others, *left], len(left)):
        went = dict(zip(left, places, strict=True))
        changes = [c | {"path": went.get(c["path"], c["path"])} for c in request["changes"]]
        with suppress(KeyError):
            asked = asked_for(host, request | {"changes": changes})
            if all(files.get(path) == asked.get(path) for path in changed):
                return request | {"changes": changes}
    return request


def changes_of(host, request):
    """By path, the bytes before and after. None is no file."""
    before, after = host.versions[request["base_commit"]].files, asked_for(host, request)
    pairs = {path: (before.get(path), after.get(path)) for path in before | after}
    return {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}


def still_stands(before, after, now):
    """Whether a note is as a write left it, or has all the lines that the write added."""
    had, got, has = (set((data or b"").splitlines()) for data in (before, after, now))
    return now == after or (
        got != had and got - had <= has and not (had - got) & has and now is not None
    )


def _edited(text, change):
    match change["op"]:
        case "append":
            return text + change["content"]
        case "edit":
            return text.replace(change["old"], change["content"])
        case "section":
            return re.sub(r"(?s)(?<=# Top\n\n).*(?=\n# End)", change["content"], text)
        case "properties":
            return re.sub(r"(?m)^n: .*", f"n: {change['properties']['n']}", text)
    raise AssertionError(f"The model lacks the op {change['op']}")

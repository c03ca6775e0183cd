"""What a request asks for, worked out without the product. It knows only `note`'s layout."""

import re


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

import hashlib

import pytest

from journal.errors import VaultError
from journal.paths import is_note, path_fault
from journal.permissions import Permissions, matches
from journal.request import MAX_NOTE_BYTES, parse_request
from tests.support.requests import create, request

BASE = "a" * 40


def refusal(arguments):
    with pytest.raises(VaultError) as caught:
        parse_request(arguments)
    return caught.value


def test_the_digest_is_the_hash_of_the_documented_form():
    form = (
        f'{{"base_commit":"{BASE}","changes":[{{"content":"가\\n","op":"create",'
        '"path":"a.md"}],"reason":"Why"}'
    )
    parsed = parse_request(request(BASE.upper(), create("a.md", "가\n"), reason="Why"))
    assert parsed.digest == hashlib.sha256(form.encode()).hexdigest()


@pytest.mark.parametrize(
    "path",
    [
        *["", "/a.md", "C:/a.md", "C:a.md", "../a.md", "a/../b.md", "a//b.md", "a\\b.md", "a.txt"],
        *[".md", ".journal/a.md", "a/.git/b.md", "\u200c.git/a.md", "GIT~1/a.md", "JOURNA~1/a.md"],
        *["aux.md", "a/COM1.x.md", "nul /a.md", "a./b.md", "a /b.md", "a?.md", "a\n.md", "a\0.md"],
        *["a\ud800.md", "가" * 90 + ".md", "a/" * 600 + "b.md"],
    ],
    ids=lambda path: ascii(path[:20]),
)
def test_a_bad_path_is_refused_with_its_fault(path):
    error = refusal(request(BASE, create(path)))
    assert error.code == "invalid_path"
    assert path_fault(path) in error.message


@pytest.mark.parametrize("path", ["a.md", "회의/[초안] 1~3장.md", "auxiliary.md", "1~3/👩‍💻.md"])
def test_ordinary_paths_are_writable(path):
    assert path_fault(path) is None


def test_only_markdown_outside_dot_folders_is_a_note():
    paths = ["a.md", "a/b?.md", ".a.md", "a/.b/c.md", "a.png", "a\n.md"]
    assert list(filter(is_note, paths)) == ["a.md", "a/b?.md"]


@pytest.mark.parametrize(
    ("fields", "code", "hint"),
    [
        ({"force": True}, "invalid_request", "force: unknown name"),
        ({"changes": [create() | {"mode": 1}]}, "invalid_request", "mode: unknown name"),
        ({"changes": [{"op": "explode", "path": "a.md"}]}, "invalid_request", "'create'"),
        ({"changes": [create(content=7)]}, "invalid_request", "content"),
        ({"changes": []}, "invalid_request", "at least one"),
        ({"request_id": "a b"}, "invalid_request", "A-Za-z0-9"),
        ({"request_id": "a\n"}, "invalid_request", "A-Za-z0-9"),
        ({"base_commit": "main"}, "invalid_request", "40 hex"),
        ({"reason": " \n"}, "invalid_request", "reason"),
        ({"reason": "\ud83d!"}, "invalid_text", "surrogate"),
        ({"changes": [create(content="\ud83d")]}, "invalid_text", "surrogate"),
        ({"changes": [create(content="a\0")]}, "invalid_text", "UTF-16"),
        ({"changes": [create()] * 101}, "too_large", "100 changes"),
        ({"changes": [create(content="가" * (MAX_NOTE_BYTES // 3 + 1))]}, "too_large", "1 MiB"),
        ({"changes": [create(content="a" * MAX_NOTE_BYTES)] * 9}, "too_large", "8 MiB"),
    ],
)
def test_a_malformed_request_is_refused_with_advice(fields, code, hint):
    error = refusal(request(BASE, create()) | fields)
    assert (error.code, hint in error.message) == (code, True)


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("rules", "rules/a/b.md", True),
        ("rules/", "rules2/a.md", False),
        ("rules/*", "RULES/a/b.md", True),
        ("rules\\*.md", "rules/a.md", True),
        ("**/a.md", "a.md", True),
        ("a.md", "x/a.md", False),
        ("[초안] 계획.md", "[초안] 계획.md", True),
        ("규칙/*", "\u1100\u1172\u110e\u1175\u11a8/a.md", True),
    ],
)
def test_globs(glob, path, expected):
    assert matches(path, glob) is expected


def test_protect_outranks_writable():
    with pytest.raises(VaultError, match="protected"):
        Permissions(writable=("*",), protect=("a.md",)).check_paths(["a.md"])

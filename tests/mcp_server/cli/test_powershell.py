"""The commands in the docs, the help and the messages arrive as meant in Windows PowerShell 5.1.

PowerShell 7 stands in for it, with its legacy way of passing arguments.
"""

import ast
import os
import re
import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer

from mcp_server.cli import app
from mcp_server.home.hints import hint
from mcp_server.home.settings import load_settings
from projector.plumbing import wording
from projector.plumbing.wording import command_on, shell_option, shell_word
from tests.support.service import program

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
COMMANDS = typer.main.get_command(app).commands
START = rf"journal (?:{'|'.join(COMMANDS)}|--help)\b"
AWKWARD = [
    *["회의/a b.md", "O'Brien\u2019s \u2018\u2019", "$HOME `a` (b);c&d", "a,b", "@a", "#a", "{a}"],
    *["-a.b:c", "-a", "\u201cq r\u201d", "C:\\내 노트\\a", "1e5", "0x10", "1kb", "~", "a*", "."],
]


@pytest.fixture
def arriving(tmp_path):
    """Gives the arguments that each line hands to `journal`."""
    (stub := tmp_path / "journal").write_text("#!/bin/sh\nprintf '%s\\037' \"$@\"\n")
    stub.chmod(0o755)
    (script := tmp_path / "run.ps1").write_text(
        "$PSNativeCommandArgumentPassing = 'Legacy'\n"
        "foreach ($line in Get-Content lines.txt) {\n"
        '    try { "$(Invoke-Expression $line)" } catch { "failed" }\n'
        "}\n"
    )

    def through_powershell(lines):
        (tmp_path / "lines.txt").write_text("\n".join(lines), "utf-8")
        path = f"{tmp_path}{os.pathsep}{os.defpath}"
        done = subprocess.run(
            [program("pwsh"), "-NoProfile", "-NonInteractive", "-File", script],
            env={"PATH": path, "HOME": str(tmp_path), "POWERSHELL_TELEMETRY_OPTOUT": "1"},
            cwd=tmp_path,
            capture_output=True,
            check=True,
        )
        rows = done.stdout.decode().removesuffix("\n").split("\n")
        return dict(zip(lines, (row.split("\x1f")[:-1] for row in rows), strict=True))

    return through_powershell


def texts():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        # The first column of this table is what does not work.
        yield re.sub(
            r"^\| (?:Avoid|피할 것) \|.*?\n\n",
            lambda table: re.sub(r"(?m)^\|.*? \| ", "", table[0]),
            page.read_text("utf-8"),
            flags=re.S | re.M,
        )
    for room in ("journal", "projector", "mcp_server"):
        for file in (ROOT / room).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield node.value


def written_lines():
    """Each command that has a line or a pair of backticks to itself."""
    found = re.compile(rf"`({START}[^`]*)`|^(?:\$ | *)({START}[^`\n]*)$", re.M)
    lines = (quoted or bare for text in texts() for quoted, bare in found.findall(text))
    return sorted({line.replace("\n", " ") for line in lines})


def test_the_stand_in_loses_what_windows_powershell_loses(arriving):
    [arrived] = arriving(["""journal '"a b"' "" c"""]).values()
    assert arrived == ["a b", "c"]


def test_every_written_command_arrives_as_in_sh_and_has_only_real_flags(arriving, tmp_path):
    lines = written_lines()
    assert len(lines) > 150
    meant = {line: shlex.split(line.replace("$HOME", str(tmp_path)), True)[1:] for line in lines}
    assert arriving(lines) == meant
    for line, (name, *words) in meant.items():
        options = COMMANDS[name].params if name in COMMANDS else ()
        known = {"--help", *(flag for o in options for flag in (*o.opts, *o.secondary_opts))}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


def test_names_in_printed_commands_arrive_whole(arriving, tmp_path, monkeypatch):
    monkeypatch.setattr(wording, "os", SimpleNamespace(name="nt"))
    meant = {f"journal sync {shell_word(name)}": ["sync", name] for name in AWKWARD}
    for name in AWKWARD:
        option = shell_option("mine", name)
        joined = option.startswith("--mine=")
        meant[f"journal {option}"] = [f"--mine={name}"] if joined else ["--mine", name]
    home, remote = tmp_path / "내 집 $x", tmp_path / "a&b.git"
    settings = load_settings({"home": home, "remote": remote, "hide": ["a*"]})
    flags = ["--home", home.as_posix(), "--remote", remote.as_posix(), "--hide", "a*"]
    for name in ("1e5", ".5", "a:b", "-a.b:c"):
        words = ["--json", *flags, "--", name] if name[0] == "-" else [name, "--json", *flags]
        meant[hint(settings, command_on(name, "log --json"))] = ["log", *words]
    assert arriving(list(meant)) == meant

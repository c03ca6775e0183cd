import json
import subprocess
import sysconfig
from pathlib import Path

from tests.support.client import DEADLINE, Server, journal
from tests.support.requests import create, request
from tests.windows.witness import notes, succeed

PATH = "회의 기록/첫 결정.md"
# Neither cp949 nor cp1252 has all of these, and Ctrl+Z ends a stream that is read as text.
TEXT = '# 결정 🙂\r\n\r\n똠방각하 "café" \\ *\n\x1a끝\n'


def test_the_installed_program_takes_korean_arguments(home):
    program = Path(sysconfig.get_path("scripts")) / "journal.exe"
    command = [program, "write", PATH.replace("/", "\\"), "--text", TEXT, "--home", home]
    result = subprocess.run(command, input=b"", capture_output=True, timeout=DEADLINE)
    assert result.returncode == 0, result.stderr
    assert notes(home) == {PATH: TEXT}


def test_stdin_stdout_and_stderr_carry_korean(home):
    succeed("write", PATH, input=TEXT)
    assert notes(home) == {PATH: TEXT}
    assert journal("read", PATH).stdout == TEXT
    assert PATH in journal("search", "결정").stdout
    assert "없는 글" in journal("read", "없는 글.md").stderr


def test_the_server_carries_korean(home):
    with Server("--home", home) as server:
        arguments = request(server.head(), create(PATH, TEXT), reason="결정 기록")
        call = {"name": "vault_write", "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": "raw", "method": "tools/call", "params": call}
        server.send_bytes(json.dumps(message, ensure_ascii=False).encode() + b"\r\n")
        assert server.result("raw")["structuredContent"]["status"] == "committed"
        assert TEXT in server.text("vault_read", paths=[PATH])
        assert PATH in server.text("vault_search", query="똠방각하")
    assert notes(home) == {PATH: TEXT}


def test_what_powershell_pipes_for_korean_is_refused(home):
    assert "PowerShell 5.1" in journal("write", "a.md", input="?? ???\r\n").stderr
    succeed("write", "b.md", input="정말??\r\n")
    assert notes(home) == {"b.md": "정말??\r\n"}

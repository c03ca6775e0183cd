"""The entry instructions in a project: a marked block in AGENTS.md, which CLAUDE.md imports."""

import re
from pathlib import Path

from journal.errors import VaultError
from mcp_server.hosts.config_file import ConfigFile
from mcp_server.instructions import INSTRUCTIONS

_START, _END = "<!-- vault-journal:start -->", "<!-- vault-journal:end -->"
_BLOCK = re.compile(rf"{_START}.*?{_END}\r?\n?", re.S)


def add_instructions(folder: Path) -> list[ConfigFile]:
    agents, claude = _files(folder)
    _put(agents, f"## Vault\n\n{INSTRUCTIONS}")
    if agents.path.resolve() == claude.path.resolve():
        return [agents]
    if not re.search(r"(?<!\S)@(\./)?AGENTS\.md\b", claude.text):
        _put(claude, "@AGENTS.md\n")
    return [agents, claude]


def remove_instructions(folder: Path) -> list[ConfigFile]:
    files = {file.path.resolve(): file for file in _files(folder)}
    for file in files.values():
        if block := _BLOCK.search(file.text):
            before, after = file.text[: block.start()], file.text[block.end() :]
            file.text = (before[:-1] if before.endswith("\n\n") else before) + after
    return list(files.values())


def _files(folder: Path) -> tuple[ConfigFile, ConfigFile]:
    if not folder.is_dir():
        raise VaultError("file_error", f"{folder} is not a folder. Name the project's root.")
    files = ConfigFile(folder / "AGENTS.md"), ConfigFile(folder / "CLAUDE.md")
    for file in files:
        if re.findall(f"{_START}|{_END}", file.text) not in ([], [_START, _END]):
            raise file.invalid("its vault-journal markers do not form one pair")
    return files


def _put(file: ConfigFile, content: str) -> None:
    block = f"{_START}\n{content}{_END}\n"
    if _BLOCK.search(file.text):
        file.text = _BLOCK.sub(lambda _: block, file.text)
    else:
        file.text = (file.text.removesuffix("\n") + "\n\n" if file.text else "") + block

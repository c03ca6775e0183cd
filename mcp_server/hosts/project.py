"""The entry instructions in a project: a marked block in AGENTS.md, which CLAUDE.md imports."""

import re
from collections.abc import Sequence
from pathlib import Path

from journal.errors import VaultError
from mcp_server.hosts.config_file import ConfigFile
from mcp_server.tools.instructions import INSTRUCTIONS
from projector.plumbing.wording import shell_word

_START, _END = "<!-- vault-journal:start -->", "<!-- vault-journal:end -->"
_BLOCK = re.compile(rf"{_START}.*?{_END}\r?\n?", re.S)
# Codex reads only the first of these that a folder has, even if that one is empty.
_FOR_CODEX = ("AGENTS.override.md", "AGENTS.md")


def add_instructions(folder: Path) -> list[ConfigFile]:
    override, agents, claude = _files(folder)
    entries = [agents, override] if override.path.is_file() else [agents]
    for file in entries:
        _put(file, f"## Vault\n\n{INSTRUCTIONS}")
    if not re.search(r"(?<!\S)@(\./)?AGENTS\.md\b", claude.text):
        _put(claude, "@AGENTS.md\n")
    return _distinct([*entries, claude])


def remove_instructions(folder: Path) -> list[ConfigFile]:
    override, agents, claude = _files(folder)
    files = _distinct([agents, override, claude] if override.text else [agents, claude])
    for file in files:
        if block := _BLOCK.search(file.text):
            before, after = file.text[: block.start()], file.text[block.end() :]
            file.text = (before[:-1] if before.endswith("\n\n") else before) + after
    # An empty text would delete the user's override file, and Codex would then read AGENTS.md.
    override.text = override.text or "\n"
    return files


def unread_by_codex(folder: Path, limit: int, unsaved: Sequence[ConfigFile] = ()) -> list[str]:
    """Why Codex, started in `folder`, would not read all of the block. Empty if it would, or if
    there is none. It reads `limit` bytes in all, from the repository's root downwards."""
    folder = folder.resolve()
    chain = [folder, *folder.parents]
    depth = next((n for n, above in enumerate(chain) if (above / ".git").exists()), 0)
    pending = {file.path.resolve(): file.content for file in unsaved}
    used, reasons = 0, []
    for above in chain[depth::-1]:
        contents = {
            path: pending.get(path.resolve()) or path.read_bytes()
            for path in (above / name for name in _FOR_CODEX)
            if path.resolve() in pending or path.is_file()
        }
        if not contents:
            continue
        (read, content), *hidden = contents.items()
        before, marker, _ = content.partition(_END.encode())
        if marker and used + len(before) <= limit:
            return []
        if marker:
            reasons.append(
                f"Codex reads {limit:,} bytes of a project's instructions, and the vault's block "
                f"in {read} ends at byte {used + len(before):,}. Move the block up, or raise "
                "project_doc_max_bytes in Codex's config.toml."
            )
        elif any(_END.encode() in other for _, other in hidden):
            reasons.append(
                f"Codex reads {read} instead of AGENTS.md, which has the vault's block. "
                f"Run `journal install --project {shell_word(str(above))}`."
            )
        used += len(content)
    return reasons


def _files(folder: Path) -> list[ConfigFile]:
    if not folder.is_dir():
        raise VaultError("file_error", f"{folder} is not a folder. Name the project's root.")
    files = [ConfigFile(folder / name) for name in (*_FOR_CODEX, "CLAUDE.md")]
    for file in files:
        if re.findall(f"{_START}|{_END}", file.text) not in ([], [_START, _END]):
            raise file.invalid("its vault-journal markers do not form one pair")
    return files


def _distinct(files: list[ConfigFile]) -> list[ConfigFile]:
    """Leaves out each file that is a link to an earlier one."""
    targets = [file.path.resolve() for file in files]
    return [file for n, file in enumerate(files) if targets[n] not in targets[:n]]


def _put(file: ConfigFile, content: str) -> None:
    block = f"{_START}\n{content}{_END}\n"
    if _BLOCK.search(file.text):
        file.text = _BLOCK.sub(lambda _: block, file.text)
    else:
        file.text = (file.text.removesuffix("\n") + "\n\n" if file.text else "") + block

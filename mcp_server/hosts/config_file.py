"""Another program's text file, changed in memory and then replaced atomically."""

import json
import re
from pathlib import Path
from typing import Any

from journal.errors import VaultError
from projector.plumbing.files import write_atomically


class ConfigFile:
    """`text` has no BOM, and LF where the whole file has CRLF; saving restores both.

    A missing file reads as empty, and saving an empty text deletes the file.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stored = self._read()
        try:
            raw = self._stored.decode()
        except UnicodeDecodeError:
            raise self.invalid("it is not UTF-8") from None
        self._bom = "\ufeff" if raw.startswith("\ufeff") else ""
        self._crlf = 0 < raw.count("\r\n") == raw.count("\n")
        raw = raw.removeprefix("\ufeff")
        self.text = self._original = raw.replace("\r\n", "\n") if self._crlf else raw

    @property
    def changed(self) -> bool:
        return self.text != self._original

    @property
    def content(self) -> bytes:
        text = self._bom + (self.text.replace("\n", "\r\n") if self._crlf else self.text)
        # JSON may hold an escaped lone surrogate, and this writes it back as that escape.
        return text.encode(errors="backslashreplace")

    def json(self) -> dict[str, Any]:
        try:
            document = json.loads(self.text) if self.text.strip() else {}
        except ValueError as error:
            raise self.invalid(f"it is not valid JSON: {error}") from None
        if not isinstance(document, dict):
            raise self.invalid("it is not a JSON object")
        return document

    def set_json(self, document: dict[str, Any]) -> None:
        if document != self.json():
            found = re.search(r'(?m)^[ \t]+(?=")', self.text)
            indent = found[0] if found else "  "
            self.text = json.dumps(document, indent=indent, ensure_ascii=False) + "\n"

    def member(self, parent: Any, key: str, kind: type[Any]) -> Any:
        """`parent[key]`, added if missing."""
        value = parent.setdefault(key, kind())
        if not isinstance(value, kind):
            raise self.invalid(f"its {key} has an unexpected type")
        return value

    def save(self) -> None:
        if self._read() != self._stored:
            raise VaultError(
                "file_changed", f"{self.path} changed meanwhile. Run the command again."
            )
        target = self.path.resolve()  # A link into a dotfiles folder stays a link.
        if not self.text:
            target.unlink(missing_ok=True)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, self.content)

    def invalid(self, fault: str) -> VaultError:
        return VaultError(
            "invalid_config", f"{self.path} was left alone: {fault}. Correct it first."
        )

    def _read(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

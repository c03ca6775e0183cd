"""A keyring for tests, kept in a file outside every home."""

import json
import os
from pathlib import Path

import pytest
from keyring.backend import KeyringBackend


class FileKeyring(KeyringBackend):
    """Name it in PYTHON_KEYRING_BACKEND, and its file in KEYRING_PROPERTY_FILE."""

    priority = 0.5

    def __init__(self, file=None):
        super().__init__()
        self.file = Path(file or os.environ["KEYRING_PROPERTY_FILE"])
        self.asked = []

    @property
    def entries(self):
        return json.loads(self.file.read_bytes()) if self.file.exists() else {}

    def get_password(self, service, username):
        self.asked.append(service)
        return self.entries.get(service)

    def set_password(self, service, username, password):
        self.file.write_text(json.dumps(self.entries | {service: password}), "utf-8")

    def delete_password(self, service, username):
        kept = {name: value for name, value in self.entries.items() if name != service}
        self.file.write_text(json.dumps(kept), "utf-8")


@pytest.fixture(name="keys")
def keys_fixture(tmp_path, monkeypatch):
    """An empty keyring for this process, and no JOURNAL_TOKEN."""
    backend = FileKeyring(tmp_path / "keyring.json")
    monkeypatch.setattr("keyring.get_keyring", lambda: backend)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", f"{__name__}.FileKeyring")
    monkeypatch.setenv("KEYRING_PROPERTY_FILE", str(backend.file))
    monkeypatch.delenv("JOURNAL_TOKEN", raising=False)
    return backend

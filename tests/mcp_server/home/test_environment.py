"""Which stripped environments are filled up. Only Windows itself can give the variables."""

from types import SimpleNamespace

import pytest

from mcp_server.home import environment

USERS = {"SYSTEMROOT": "C:/Windows", "USERPROFILE": "C:/me", "PROGRAMDATA": "C:/ProgramData"}


@pytest.mark.parametrize("name", USERS)
@pytest.mark.parametrize("emptied", [False, True])
def test_a_needed_variable_comes_back_and_the_others_stay(name, emptied, monkeypatch):
    kept = {other: "set by the client" for other in USERS if other != name}
    variables = kept | ({name: ""} if emptied else {})
    monkeypatch.setattr(environment, "os", SimpleNamespace(environ=variables))
    monkeypatch.setattr(environment, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(environment, "_user_variables", lambda: USERS)
    environment.restore_environment()
    assert variables == kept | {name: USERS[name]}

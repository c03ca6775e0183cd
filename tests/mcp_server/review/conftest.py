import pytest


@pytest.fixture
def vault(vaults, remote):
    return vaults(remote=remote, allow_restructure=True, machine="laptop")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "검토 페이지.html"

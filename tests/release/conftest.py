import pytest

from tests.release.stored import as_embedded


@pytest.fixture
def released(home):
    """The home with a request in every case of the status table, and its remote's history."""
    return as_embedded("statuses", home)

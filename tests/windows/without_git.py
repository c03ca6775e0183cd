"""A pytest plugin that deselects, and so counts, the tests that run the `git` program."""

_NEED_GIT = {"remote", "hub", "world"}


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if _needs_git(item)])
    items[:] = [item for item in items if not _needs_git(item)]


def _needs_git(item):
    return item.get_closest_marker("runs_git") or not _NEED_GIT.isdisjoint(item.fixturenames)

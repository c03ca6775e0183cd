"""The remotes that can hold a vault, behind the interface in `remote.py`."""

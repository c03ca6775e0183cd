"""The work of `journal init`."""

"""Notes in and out of the vault as ordinary files."""

"""The owner's folder: the vault's notes and attachments as ordinary files."""

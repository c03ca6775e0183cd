"""The programs that host the vault: registering with them, and giving them context."""

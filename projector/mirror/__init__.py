"""The local copy of the branch, with its history and receipts."""

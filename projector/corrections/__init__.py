"""The owner's changes: a proposal, the one way to submit it, undoing and carrying."""

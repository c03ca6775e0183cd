"""From the journal and history to an outcome."""

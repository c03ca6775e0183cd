"""What is derived from notes: search terms, links and properties."""

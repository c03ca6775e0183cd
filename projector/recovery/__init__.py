"""Getting a vault back, checking it, and moving notes in and out."""

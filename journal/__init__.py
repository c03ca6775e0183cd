"""Requests, the events that record them, and the SQLite file that keeps those events."""

"""Parsing and editing notes. Pure: text in, text out."""

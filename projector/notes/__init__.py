"""Markdown parsing and editing. Pure: text in, text out."""

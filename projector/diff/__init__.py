"""Comparing and merging texts, by lines and by words. Pure."""

"""English and Korean: their words as terms, and their dates. Pure."""

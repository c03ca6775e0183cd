"""Everything that touches Git or derives from it."""

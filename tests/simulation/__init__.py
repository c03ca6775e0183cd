"""A seeded simulation of several machines, a faulty remote and people. See docs/testing.md."""

"""Mutation tests of the code that holds the promises. See docs/testing.md."""

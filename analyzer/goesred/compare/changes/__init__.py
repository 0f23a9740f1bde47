"""The semantic diff of two revisions."""

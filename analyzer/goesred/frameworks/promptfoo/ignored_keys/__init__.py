"""Finds keys and columns that promptfoo ignores and whose intended meaning can be inferred."""

"""The policy file, and ignores."""

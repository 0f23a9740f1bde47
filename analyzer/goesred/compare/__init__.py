"""Compares the base with the head: pairs cases, lists the edits, and decides which findings are new."""

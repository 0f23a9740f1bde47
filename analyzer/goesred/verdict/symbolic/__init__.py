"""Symbolic execution: turns a translated script into formulas over its input."""

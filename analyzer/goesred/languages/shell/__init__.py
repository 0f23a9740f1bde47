"""Bash syntax, and the evaluation of its conditions and arithmetic."""

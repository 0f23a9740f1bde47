"""Writes a plan to GitHub. Every write is idempotent."""

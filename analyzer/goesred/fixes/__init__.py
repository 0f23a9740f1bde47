"""Turns repairs into text edits."""

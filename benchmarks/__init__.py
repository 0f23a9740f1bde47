"""Measures each interface beside its baseline. Nothing here is a test."""

"""Traces CI workflows to the commands that they execute, and decides whether a failure reaches the pull request."""

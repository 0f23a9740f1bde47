"""Read-only snapshots of a repository."""

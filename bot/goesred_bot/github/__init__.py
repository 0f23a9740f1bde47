"""GitHub API clients, authenticated as the app or as one of its installations."""

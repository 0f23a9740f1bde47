"""GitHub Actions: events, jobs and steps."""

"""The GitHub App: it turns webhooks into jobs, jobs into plans, and plans into check runs and comments."""

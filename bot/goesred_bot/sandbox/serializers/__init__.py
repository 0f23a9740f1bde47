"""State objects in the JSON formats of GitHub, for API responses and webhook payloads."""

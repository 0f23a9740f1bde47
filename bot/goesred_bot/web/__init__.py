"""The HTTP server: webhook endpoint, probes, status page and setup flow."""

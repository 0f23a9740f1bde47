"""`/setup`: creates the GitHub App from a manifest, and provides the ruleset that requires its check."""

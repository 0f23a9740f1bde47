"""The history of reviews and audits."""

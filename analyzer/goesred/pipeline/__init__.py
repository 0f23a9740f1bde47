"""The stages from two trees to a report."""

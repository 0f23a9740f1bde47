"""Abstract interpretation of a test or script: one pass over every branch, with symbolic values."""

"""What a promptfoo case requires of an answer, as formulas that two revisions can be compared by."""

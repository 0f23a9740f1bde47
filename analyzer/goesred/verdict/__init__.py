"""Framework-neutral proofs about outcomes. Whatever is not proved is assumed able to pass and able to fail."""

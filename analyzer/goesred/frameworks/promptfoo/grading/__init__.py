"""How promptfoo grades assertions and cases."""

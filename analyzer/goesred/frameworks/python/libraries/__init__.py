"""Models of the calls whose behaviour is known."""

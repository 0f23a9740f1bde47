"""One package for each eval framework. Only `pipeline` imports them."""

"""An abstract interpreter for shell scripts."""

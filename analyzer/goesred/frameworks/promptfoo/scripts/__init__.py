"""Static analysis of assertion scripts and transforms, as promptfoo runs them."""

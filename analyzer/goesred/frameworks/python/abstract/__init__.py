"""The abstract values of the interpreter, and the record of what a test does with them."""

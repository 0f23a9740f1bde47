"""Translation of JavaScript, Python and Ruby into one intermediate representation, and its static analysis."""

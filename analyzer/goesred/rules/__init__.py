"""One module for each rule, named after it. It declares `RULE`, and its docstring is the rule's page in the manual.

Rules read verdicts; they do not derive them again.
"""

"""Eval suites in Python: deepeval, LangSmith and Braintrust, under pytest or as scripts. Nothing is ever run."""

"""Reads eval suites and finds the tests that cannot go red. It uses no network, and runs nothing that it reads."""

VERSION = "0.2.0"
PROMPTFOO_VERSION = "0.126.0"

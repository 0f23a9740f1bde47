"""Decides from one file alone whether it has cases, or is an eval script."""

import re
from itertools import islice

from goesred.formats import ParseError
from goesred.formats.cache import DocumentCache
from goesred.frameworks.python.abstract.values import StepLimitError
from goesred.frameworks.python.collection import collect_tests
from goesred.frameworks.python.discovery import LIBRARY_NAMES, is_test_file
from goesred.frameworks.python.execution import TestRunner
from goesred.frameworks.python.interpreter.calls import Interpreter
from goesred.frameworks.python.settings import Settings
from goesred.frameworks.python.syntax import ParsedFile, parse_file
from goesred.limits import LimitExceededError
from goesred.model.framework import Candidate, Classification
from goesred.patterns import compile_lazily

_NAMES = "|".join(LIBRARY_NAMES).encode()
_USE = compile_lazily(rb"^(?:\xef\xbb\xbf)?[ \t]*(?:from|import) +(?:%b)\b|mark\.langsmith" % _NAMES, re.MULTILINE)
_TEST = compile_lazily(rb"\bdef +test")


def classify_source(candidate: Candidate, documents: DocumentCache) -> Classification:
    path, data = candidate.path, candidate.data
    with_cases: Classification = True if candidate.is_named or is_test_file(path) else "if-run"
    try:
        file: ParsedFile = documents.parse(parse_file, path, data)
        if _has_case(file):
            return with_cases
        interpreter = Interpreter(None, {path})
        interpreter.execute_module(file, "__main__")
        return "if-run" if interpreter.trace.runs_experiment else None
    except (ParseError, LimitExceededError, StepLimitError, RecursionError) as error:
        if isinstance(error, LimitExceededError) and error.file is None:
            raise
    # A file that looks like a suite is one, so that the report says why it cannot be read.
    is_template = "{{" in path or b"{%" in data
    if is_template or not _USE.search(data):
        return None
    return with_cases if _TEST.search(data) else "if-run"


def _has_case(file: ParsedFile) -> bool:
    interpreter = Interpreter(None, {file.path})
    scope = interpreter.execute_module(file, file.path)
    runner = TestRunner(interpreter, [scope])
    tests = collect_tests(interpreter, scope, Settings())
    return any(runner.execute_test(test, row).evaluation_site for test in tests for row in islice(test.iter_rows(), 1))

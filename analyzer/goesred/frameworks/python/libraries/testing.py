"""pytest and unittest."""

from goesred.frameworks.python.abstract.trace import Call
from goesred.frameworks.python.abstract.values import (
    EXTERNAL_ORIGINS,
    NO_RETURN,
    NONE,
    Condition,
    Operation,
    Record,
    Reference,
    Value,
    get_text,
)

FAILED = "Failed"  # what `pytest.fail` raises; it is no `Exception`
_MARK_NAMES = {
    "pytest.fixture": "fixture", "pytest_asyncio.fixture": "fixture", "pytest.param": "param",
    "unittest.skip": "skip", "unittest.expectedFailure": "xfail", "unittest.skipIf": "skipif",
    "unittest.skipUnless": "skipunless", "langsmith.test": "langsmith", "langsmith.unit": "langsmith",
    "contextlib.suppress": "suppress", "pytest.raises": "raises", "pytest.warns": "raises",
}  # fmt: skip
_COMPARISONS = {
    "assertGreater": ">", "assertGreaterEqual": ">=", "assertLess": "<", "assertLessEqual": "<=",
    "assertEqual": "==", "assertIn": "in", "assertIs": "is",
}  # fmt: skip
_NEGATED_COMPARISONS = {"assertNotEqual": "==", "assertNotIn": "in", "assertIsNot": "is"}


def get_mark(value: Value) -> Record | None:
    """Return the mark, or the decorator or context manager like one, that `value` is, called or not."""
    if isinstance(value, Record) and value.kind == "mark":
        return value
    if isinstance(value, Reference) and (value.name in _MARK_NAMES or value.name.startswith("pytest.mark.")):
        mark = Record("mark", _MARK_NAMES.get(value.name) or value.name.removeprefix("pytest.mark."), {})
        mark.location = value.location
        return mark
    return None


def call_testing_function(call: Call, callee: Reference) -> Value | None:
    """Return None if `callee` is not modelled."""
    if mark := get_mark(callee):
        mark = Record("mark", mark.name, call.arguments)
        mark.location = call.site.location
        return mark
    match callee.name:
        case "pytest.skip" | "pytest.xfail":
            return skip_test(call)
        case "pytest.fail" | "pytest.exit":
            call.trace.record_failure("pytest.fail", call.site, FAILED)
            return NO_RETURN
        case "pytest.importorskip":
            name = get_text(call.get(0, "modname"))
            return Reference(name) if name else Value("module", EXTERNAL_ORIGINS)
    return None


def call_test_case_method(call: Call, name: str) -> Value | None:
    """Model a method of `unittest.TestCase`. Return None if `name` is not one."""
    trace, operands = call.trace, call.positional
    if name == "skipTest":
        return skip_test(call)
    if name == "fail":
        trace.record_failure("fail", call.site, "AssertionError")
        return NO_RETURN
    if name.startswith(("assertRaises", "assertWarns")) and len(operands) < 2:
        return Record("mark", "raises", call.arguments)
    if not name.startswith("assert"):
        return NONE if name == "subTest" else None
    if name in ("assertTrue", "assertFalse") and operands:
        condition = Condition(operands[0], name == "assertTrue")
    elif name in ("assertIsNone", "assertIsNotNone") and operands:
        condition = Condition(Operation("is", operands[0], NONE), name == "assertIsNone")
    elif operator := _COMPARISONS.get(name) or _NEGATED_COMPARISONS.get(name):
        condition = Condition(Operation(operator, *operands[:2]), name in _COMPARISONS)
    else:
        condition = Condition(Operation(name, *call.arguments.values()))
    trace.require(name, call.site, condition)
    return NONE


def skip_test(call: Call) -> Value:
    trace = call.trace
    if trace.conditions:
        return NO_RETURN
    if not trace.checks:
        trace.skipped_at = trace.skipped_at or call.site.location
    return NONE  # the code after it is read, since it tells whether the test is a case

"""Quick proofs that one atom about a string implies another."""

from goesred.languages.budget import StepBudget
from goesred.model.formulas import Atom, JsonAtom, TextAtom, evaluate_text_test
from goesred.verdict.solver.evaluation import Evaluator, load_schema
from goesred.verdict.solver.patterns import build_root_pattern, get_surface_pattern
lazy from goesred.languages.json_schema.inclusion import is_subschema
lazy from goesred.languages.regex.inclusion import is_structurally_subsumed


def is_subsumed(narrow: Atom, wide: Atom, budget: StepBudget) -> bool:
    """Return True if `narrow` provably implies `wide`. Both are about conversions of one string."""
    if type(narrow) is not TextAtom or type(wide) is not TextAtom:
        return type(narrow) is JsonAtom and type(wide) is JsonAtom and _is_json_test_subsumed(narrow, wide, budget)
    if not narrow.operator.startswith("regex") and not wide.operator.startswith("regex"):
        return _is_literal_subsumed(narrow, wide)
    if narrow.subject == wide.subject and narrow.operator == wide.operator == "regex":
        narrow_node, wide_node = get_surface_pattern(narrow), get_surface_pattern(wide)
    else:
        narrow_node, wide_node = build_root_pattern(narrow), build_root_pattern(wide)
    return (
        narrow_node is not None and wide_node is not None and is_structurally_subsumed(narrow_node, wide_node, budget)
    )


def _is_literal_subsumed(narrow: TextAtom, wide: TextAtom) -> bool:
    if narrow.operator != "equals" and wide.operator not in ("contains", narrow.operator):
        return False
    if narrow.subject == wide.subject:
        return evaluate_text_test(narrow.text, wide.operator, wide.text) is True
    if wide.subject.operands != (narrow.subject,) or (wide.subject.operator == "trim" and narrow.operator != "equals"):
        return False
    return Evaluator(narrow.text, narrow.subject).evaluate(wide) is True


def _is_json_test_subsumed(narrow: JsonAtom, wide: JsonAtom, budget: StepBudget) -> bool:
    if narrow.subject != wide.subject or wide.is_whole_text > narrow.is_whole_text:
        return False
    narrow_schema, wide_schema = load_schema(narrow.schema), load_schema(wide.schema)
    if narrow_schema is None or wide_schema is None:
        return wide.schema in ("{}", narrow.schema)
    # Only objects are extracted from a text. An answer that may be an object is assumed to be one.
    if not wide.is_whole_text:
        if "object" not in narrow_schema.get("type", ["object"]):
            return False
        narrow_schema = narrow_schema | {"type": ["object"]}
    return is_subschema(narrow_schema, wide_schema, budget)

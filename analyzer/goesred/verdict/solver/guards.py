"""Finds assignments in which a value fails a guard, such as `!data.items`, and yet passes a test of its content.

Whether that can happen depends on coercions and exceptions that formulas do not express, so such a conflict is
unproved. It keeps the removal of a redundant guard from being reported as a loosening.
"""

from collections.abc import Iterator, Sequence

from goesred.model.formulas import STRING_CONVERSIONS, Atom, BoundAtom, CountAtom, Term, TextAtom, evaluate_text_test
from goesred.verdict.solver.literals import Conflict, Literal
from goesred.verdict.solver.patterns import split_conversions

# ("truthy", value), ("present", member), ("non-null", value), ("type", value), or ("longer", value, length)
type _Guard = tuple[object, ...]

_DERIVING_OPERATORS = ("member", "method", "call", "length", "parsed", "split", *STRING_CONVERSIONS)
_MAX_GUARDED_LENGTH = 20


def find_guard_conflict(literals: Sequence[Literal]) -> Conflict | None:
    failed_guards = {guard: literal for literal in literals if (guard := _get_failed_guard(literal))}
    for literal in literals if failed_guards else ():
        for guard in _iterate_required_guards(literal):
            if guard in failed_guards:
                return Conflict([failed_guards[guard], literal], is_proved=False)
    return None


def _get_failed_guard(literal: Literal) -> _Guard | None:
    atom, is_true = literal
    if type(atom) is Term and atom.operator != "assertion":  # the result of a whole assertion guards nothing
        if is_true:
            return ("non-null", _normalize_access(atom.operands[0])) if atom.operator == "nullish" else None
        return _get_term_guard(atom)
    if type(atom) is BoundAtom and is_true and atom.measure.operator == "length":
        return "longer", split_conversions(atom.measure.operands[0])[0], atom.limit
    if type(atom) is TextAtom:
        subject, operator, text = atom.subject, atom.operator, atom.text
        if subject.operator == "operator" and subject.operands[0] == "typeof" and is_true == (text == "undefined"):
            return "truthy" if is_true else "type", _normalize_access(subject.operands[1])
        if is_true and not text:
            return "longer", split_conversions(subject)[0], 0
        if not is_true and operator == "contains" and text in "{}":
            return "type", Term("parsed", (subject,))
    return None


def _get_term_guard(term: Term) -> _Guard:
    match term:
        case (
            Term("contains", (parent, key))
            | Term("operator", ("in", key, parent))
            | Term("method", (parent, "hasOwnProperty", key))
        ):
            return "present", Term("member", (parent, key))
        case Term("call", ("Array.isArray" | "isinstance", value, *_)):
            return "type", _normalize_access(value)
    return "truthy", _normalize_access(term)


def _normalize_access(value: object) -> object:
    """Return `parent[key]` for `parent.get(key)`."""
    match value:
        case Term("method", (parent, "get", key)):
            return Term("member", (parent, key))
    return value


def _iterate_required_guards(literal: Literal) -> Iterator[_Guard]:
    atom, is_true = literal
    for value in _list_dereferenced_values(atom):
        yield "non-null", value
    if type(atom) is BoundAtom:
        if not is_true and (atom.limit, not atom.is_strict) > (0, False):
            yield from _iterate_passed_guards(atom.measure)
        else:
            yield "present", atom.measure
    elif type(atom) is Term and is_true:
        yield from _iterate_passed_guards(atom.operands[0] if atom.operator == "contains" else atom)
    elif type(atom) is CountAtom and is_true:
        yield from (("longer", atom.collection, length) for length in range(min(atom.min_count, _MAX_GUARDED_LENGTH)))
        yield from _iterate_passed_guards(atom.collection, has_content=True)
    elif type(atom) is TextAtom and is_true and not _accepts_missing_text(atom):
        yield from _iterate_passed_guards(atom.subject, has_content=True)


def _list_dereferenced_values(atom: Atom) -> list[Term]:
    """Return the values for which null would make the test of `atom` throw, whichever result it is required to have."""
    if type(atom) is BoundAtom:
        return _list_derivation(atom.measure)
    if type(atom) is TextAtom:
        # Null can be compared with a text, and converted for a regex.
        return _list_derivation(atom.subject)[atom.operator.startswith(("equals", "regex")) :]
    if type(atom) is Term and atom.operator == "contains":
        return _list_derivation(atom.operands[0])
    return _list_derivation(atom)[1:]


def _accepts_missing_text(atom: TextAtom) -> bool:
    """A regex converts a missing value to "undefined"."""
    texts = ("", "undefined") if atom.operator.startswith("regex") else ("",)
    return any(evaluate_text_test(text, atom.operator, atom.text) for text in texts)


def _iterate_passed_guards(value: object, *, has_content: bool = False) -> Iterator[_Guard]:
    """Yield the guards that a truthy `value` passes, and those of the values that it is derived from."""
    for term in _list_derivation(value):
        yield from (("truthy", term), ("present", term))
        if has_content:
            yield from (("type", term), ("longer", term, 0))
        has_content = term.operator != "length"  # a string has a length as well as a list


def _list_derivation(value: object) -> list[Term]:
    """Return `value`, then the value that it is derived from, and so on."""
    terms = []
    while type(term := _normalize_access(value)) is Term:
        terms.append(term)
        operands = term.operands if term.operator in _DERIVING_OPERATORS else ()
        value = next((operand for operand in operands if type(operand) is Term), None)
    return terms

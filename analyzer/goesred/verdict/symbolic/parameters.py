"""Substitutes literals into the condition of a script that was executed once with placeholders for them."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import astuple, replace

from goesred.languages.script.placeholders import PLACEHOLDER
from goesred.model.formulas import (
    Atom,
    BoundAtom,
    Formula,
    Junction,
    Negation,
    Term,
    create_bound,
    create_text_test,
    negate,
    substitute_atoms,
)
from goesred.model.semantics import Condition
from goesred.verdict.symbolic.operators import is_string

type _AtomBuilder = Callable[[Sequence[str]], Formula]  # takes the source of each literal


class ParameterizedCondition(Struct, frozen=True):
    condition: Condition
    builders: dict[Atom, _AtomBuilder]

    def substitute_literals(self, literals: Sequence[str]) -> Condition:
        values = {atom: build_atom(literals) for atom, build_atom in self.builders.items()}
        return Condition(substitute_atoms(self.condition.formula, values), None, self.condition.assumptions)


def parameterize_condition(condition: Condition) -> ParameterizedCondition | None:
    """Return None unless each placeholder is only searched for in a string, or is the limit of a measure."""
    builders = {atom: builder for atom in _iterate_atoms(condition.formula) if (builder := _create_builder(atom))}
    modelled_terms = {atom.measure if isinstance(atom, BoundAtom) else atom for atom in builders}
    remainder = replace(condition, assumptions=condition.assumptions - modelled_terms)
    other_atoms = [atom for atom in _iterate_atoms(condition.formula) if atom not in builders]
    if condition.scores is not None or _has_placeholder((*other_atoms, *remainder.assumptions)):
        return None
    return ParameterizedCondition(remainder, builders)


def _create_builder(atom: Atom) -> _AtomBuilder | None:
    match atom:
        case Term("contains" | "equal" as operator, (Term() as subject, operand)) if is_string(subject):
            if (text_index := _get_index(operand, "text")) is not None and not _has_placeholder(subject):
                return lambda literals: create_text_test(
                    subject, "equals" if operator == "equal" else "contains", literals[text_index][1:-1]
                )
        case BoundAtom(Term("operator", ("-", left, right)), 0, is_strict):
            # Either `measure - literal` or `literal - measure` is below zero.
            is_maximum = _get_index(right, "number") is not None
            measure, operand = (left, right) if is_maximum else (right, left)
            index = _get_index(operand, "number")
            if (
                index is not None
                and isinstance(measure, Term)
                and measure.operator != "count"
                and not _has_placeholder(measure)
            ):

                def build_bound(literals: Sequence[str]) -> Formula:
                    bound = create_bound(measure, float(literals[index]), is_strict=is_strict == is_maximum)
                    return bound if is_maximum else negate(bound)

                return build_bound
    return None


def _get_index(operand: object, kind: str) -> int | None:
    if not isinstance(operand, Term) or operand.operator != "global":
        return None
    match = PLACEHOLDER.fullmatch(operand.operands[0])
    return int(match[2]) if match and match[1] == kind else None


def _has_placeholder(root: object) -> bool:
    pending, seen = [root], set()
    for node in pending:
        if isinstance(node, str) and PLACEHOLDER.search(node):
            return True
        if isinstance(node, (tuple, Struct)) and id(node) not in seen:
            seen.add(id(node))
            pending += astuple(node) if isinstance(node, Struct) else node
    return False


def _iterate_atoms(formula: Formula) -> Iterator[Atom]:
    pending, seen = [formula], {formula}
    for node in pending:
        if isinstance(node, (Negation, Junction)):
            operands = [
                operand
                for operand in (node.operands if isinstance(node, Junction) else [node.operand])
                if operand not in seen
            ]
            seen.update(operands)
            pending += operands
        elif not isinstance(node, bool):
            yield node

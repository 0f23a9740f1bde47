"""Symbolic values. A value is a set of mutually exclusive alternatives, each a guard and a leaf."""

from collections.abc import Callable, Iterable

from msgspec import Struct, field

from goesred.languages.script import ir
from goesred.model.formulas import Formula, Term, conjoin, disjoin, negate

type Path = tuple[Formula, ...]  # the conditions under which execution reaches a point
type Leaf = str | float | Term | ListValue | RecordValue | Closure
type Value = tuple[tuple[Formula, Leaf], ...]
type Cell = list[tuple[Path, Value]]  # the assignments to a variable or field, in order
type Frames = dict[ir.Scope, dict[ir.Variable, Cell]]

TRUE, FALSE, NULL, UNDEFINED = Term("true"), Term("false"), Term("null"), Term("undefined")


class ListItem(Struct, frozen=True):
    """One element, or one for each element of `collections` for which `path` holds."""

    path: Path
    value: Value
    collections: tuple[Term, ...] = ()


class ListValue(Struct, eq=False):
    items: list[ListItem]
    loop_depth: int = 0  # the number of enclosing loops over unknown collections at its creation
    reading_loop: object = None  # the last such loop that read it


class RecordValue(Struct, eq=False):
    fields: dict[str, Cell] = field(default_factory=dict)
    remainder: Term | None = None  # the unknown object that has all other fields
    loop_depth: int = 0
    has_added_fields: bool = False  # some of `fields` may be absent on some paths


class Closure(Struct, eq=False):
    function: ir.Function
    frames: Frames
    defaults: dict[str, Value]  # by parameter name


def wrap_leaf(leaf: Leaf) -> Value:
    return ((True, leaf),)


def wrap_formula(formula: Formula) -> Value:
    if isinstance(formula, bool):
        return wrap_leaf(TRUE if formula else FALSE)
    return (formula, TRUE), (negate(formula), FALSE)


def merge_alternatives(alternatives: Iterable[tuple[Formula, Value]]) -> Value:
    """Combine values whose guards are mutually exclusive and cover the current path."""
    guards: dict[Leaf, list[Formula]] = {}
    for outer_guard, value in alternatives:
        for inner_guard, leaf in value:
            guard = inner_guard if outer_guard is True else conjoin((outer_guard, inner_guard))
            if guard is not False:
                guards.setdefault(leaf, []).append(guard)
    if len(guards) < 2:
        return wrap_leaf(next(iter(guards), UNDEFINED))
    if len(guards) == 2 and TRUE in guards and FALSE in guards:
        return wrap_formula(disjoin(guards[TRUE]))
    return tuple([(disjoin(leaf_guards), leaf) for leaf, leaf_guards in guards.items()])


def select_value(condition: Formula, consequent: Value, alternative: Value) -> Value:
    return merge_alternatives(((condition, consequent), (negate(condition), alternative)))


def apply_test(value: Value, test: Callable[[Leaf], Formula]) -> Formula:
    """Return the condition under which `test` holds for `value`."""
    return disjoin([conjoin((guard, test(leaf))) for guard, leaf in value])

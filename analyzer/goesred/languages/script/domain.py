"""The abstract domain: a value is a set of atoms, each of which represents a set of concrete values."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from goesred.patterns import compile_lazily

MAX_LENGTH = 2.0**31  # an upper bound on the length of any string or list
MAX_EXACT_INTEGER = 2.0**53  # above this, a float no longer identifies one Python integer
_MAX_ATOMS = 8
_MAX_CONSTANT_LENGTH = 10_000
# JavaScript and Python disagree on some control characters, which count as neither blank nor non-blank.
COMMON_WHITESPACE = " \t\n\r\f\v"
_NON_SPACE = compile_lazily(r"[^\s\ufeff]")


class Singleton(Struct, eq=False):
    name: str


class NumberRange(Struct, frozen=True):
    low: float
    high: float
    may_be_nan: bool = False
    is_integer: bool = False  # a Python `int`

    @property
    def bounds(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def is_finite(self) -> bool:
        return not self.may_be_nan and self.low > -math.inf and self.high < math.inf


class AbstractString(Struct, frozen=True):
    """A string whose content is unknown. A known string is a plain `str`."""

    min_length: int = 0
    is_blank: bool | None = None
    is_input: bool = False  # true for the script's input itself, false for any string derived from it


class Builtin(Struct, frozen=True):
    path: str


class ListObject(Struct, eq=False):
    """A list. Like a `RecordObject`, it is valid only in the `epoch` in which it was created."""

    epoch: int
    element: Value
    min_length: float = 0
    max_length: float = MAX_LENGTH
    is_mutable: bool = True


class RecordObject(Struct, eq=False):
    epoch: int
    fields: Mapping[str, Value]
    is_open: bool = False  # it may have further fields


class Closure[F](Struct, eq=False):
    function: F
    activation: object  # the call that created it, whose variables it reads


type Atom = bool | str | NumberRange | AbstractString | Singleton | Builtin | ListObject | RecordObject | Closure[Any]
type Value = frozenset[Atom]

ANY = Singleton("anything")
DATA = Singleton("any configuration value, which converts to a string without side effects")
NULL, UNDEFINED, REGEX = Singleton("null"), Singleton("undefined"), Singleton("a regex")
ERROR = Singleton("an exception that the language or a library raised")
UNSET = Singleton("a variable before its first assignment")


_TYPE_NAMES = {bool: "boolean", NumberRange: "number", str: "string", AbstractString: "string", Closure: "function"}


def create_value(atom: Atom) -> Value:
    return frozenset((atom,))


BOTTOM: Value = frozenset()  # the value of an expression that does not complete
TRUE, FALSE, ANY_VALUE, UNDEFINED_VALUE = (
    create_value(True),
    create_value(False),
    create_value(ANY),
    create_value(UNDEFINED),
)
NULL_VALUE, UNSET_VALUE = create_value(NULL), create_value(UNSET)
BOOLEAN = TRUE | FALSE
ANY_STRING, NON_BLANK_STRING = create_value(AbstractString()), create_value(AbstractString(1, False))
ANY_NUMBER = create_value(NumberRange(-math.inf, math.inf, may_be_nan=True))


def create_number(number: float) -> Value:
    return create_value(NumberRange(float(number), float(number), is_integer=isinstance(number, int)))


def create_integer_range(low: float = 0, high: float = MAX_LENGTH) -> Value:
    return create_value(NumberRange(low, high, is_integer=True))


def create_boolean(*, is_true: bool, is_false: bool) -> Value:
    """Return the boolean value for a condition that is proved true, proved false, or neither."""
    return TRUE if is_true else FALSE if is_false else BOOLEAN


def abstract_string(text: str | AbstractString) -> AbstractString:
    if isinstance(text, AbstractString):
        return text
    return AbstractString(
        len(text), False if _NON_SPACE.search(text) else None if text.strip(COMMON_WHITESPACE) else True
    )


def concatenate_strings(left: str | AbstractString, right: str | AbstractString) -> str | AbstractString:
    if isinstance(left, str) and isinstance(right, str) and len(left) + len(right) <= _MAX_CONSTANT_LENGTH:
        return left + right
    abstract_left, abstract_right = abstract_string(left), abstract_string(right)
    is_blank = (
        False
        if False in (abstract_left.is_blank, abstract_right.is_blank)
        else abstract_left.is_blank and abstract_right.is_blank
    )
    return AbstractString(min(abstract_left.min_length + abstract_right.min_length, _MAX_CONSTANT_LENGTH), is_blank)


def join_ranges(numbers: Iterable[NumberRange]) -> NumberRange:
    lows, highs, nan_flags, integer_flags = zip(*map(astuple, numbers), strict=True)
    return NumberRange(min(lows), max(highs), any(nan_flags), all(integer_flags))


def join_values(left: Value, right: Value) -> Value:
    """Return the union of `left` and `right`, widened if it has more than `_MAX_ATOMS` atoms."""
    value = left | right
    if len(value) <= _MAX_ATOMS:
        return value
    atoms: set[Atom] = {atom for atom in value if isinstance(atom, (bool, Singleton))}
    if numbers := [atom for atom in value if isinstance(atom, NumberRange)]:
        atoms.add(join_ranges(numbers))
    if texts := [abstract_string(atom) for atom in value if isinstance(atom, (str, AbstractString))]:
        blank_flags = {text.is_blank for text in texts}
        atoms.add(
            AbstractString(min(text.min_length for text in texts), blank_flags.pop() if len(blank_flags) == 1 else None)
        )
    objects = [atom for atom in value if isinstance(atom, (Builtin, ListObject, RecordObject, Closure))]
    return frozenset(atoms.union(objects if len(objects) <= _MAX_ATOMS else [ANY]))


def is_primitive(atom: Atom) -> bool:
    """Return whether `atom` can be printed or serialized without running any of the script's code."""
    return (
        isinstance(atom, (str, AbstractString, NumberRange, bool)) or atom is NULL or atom is UNDEFINED or atom is DATA
    )


def get_truthiness(is_python: bool, atom: Atom) -> Value:
    if isinstance(atom, (bool, str)):
        return TRUE if atom else FALSE
    if isinstance(atom, NumberRange):
        may_be_zero, may_be_falsy_nan = atom.low <= 0 <= atom.high, atom.may_be_nan and not is_python
        return create_boolean(
            is_true=not may_be_zero and not may_be_falsy_nan,
            is_false=atom.low == atom.high == 0 and not atom.may_be_nan,
        )
    if isinstance(atom, AbstractString):
        return create_boolean(is_true=atom.min_length > 0, is_false=False)
    if is_python and isinstance(atom, (ListObject, RecordObject)):
        return create_boolean(
            is_true=bool(atom.min_length if isinstance(atom, ListObject) else atom.fields), is_false=False
        )
    return create_boolean(
        is_true=atom is REGEX or isinstance(atom, (ListObject, RecordObject, Closure)), is_false=is_nullish(atom)
    )


def is_nullish(atom: Atom) -> bool:
    return atom is NULL or atom is UNDEFINED


def get_type_name(atom: Atom) -> str | None:
    """Return the result of JavaScript's `typeof` for `atom`, or None if it is unknown."""
    if atom is NULL or atom is REGEX or isinstance(atom, (ListObject, RecordObject)):
        return "object"
    return "undefined" if atom is UNDEFINED else _TYPE_NAMES.get(type(atom))


def to_number(atom: Atom) -> NumberRange | None:
    if isinstance(atom, bool):
        return NumberRange(float(atom), float(atom), is_integer=True)
    return atom if isinstance(atom, NumberRange) else None

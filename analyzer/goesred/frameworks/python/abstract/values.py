"""What an expression may evaluate to."""

import ast
from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from typing import Literal, NamedTuple

from msgspec import Struct, field

from goesred.frameworks.python.syntax import FunctionNode, ParsedFile, compute_digest
from goesred.limits import MAX_CASES
from goesred.location import Location

type Origins = frozenset[Origin]
type RecordKind = Literal["dict", "instance", "mark", "metric", "test-case", "dataset", "expectation", "evaluator"]

_MAX_KEY_LENGTH = 160
_MAX_ORIGINS = 200


class StepLimitError(Exception):
    """Unrolled loops and nested calls make one test, or the top level of one module, too long to interpret."""


class Origin(Struct, eq=False):
    """A source of data that is not read, such as a call of the system under test."""

    key: str
    inputs: Origins = frozenset()
    contains_assertion: bool = False
    follows_evaluation: bool = False
    is_standard_library: bool = False
    metric: Value | None = None  # set if the data is whether this metric passed


SCORE = Origin("score")  # a metric, a score or the result of an evaluation
EXTERNAL = Origin("external")  # a name that is defined in code that is not read
SCORE_ORIGINS: Origins = frozenset([SCORE])
EXTERNAL_ORIGINS: Origins = frozenset([EXTERNAL])


class Value:
    """An unknown value, unless it is of a subclass. Without `origins`, it is computed from literals alone."""

    __slots__ = ("key", "origins")

    def __init__(self, key: str, origins: Origins = frozenset()) -> None:
        # The key encodes how the value is computed, so it does not depend on variable names or formatting.
        self.key = key if len(key) <= _MAX_KEY_LENGTH else f"{key[:100]}…{compute_digest(key)}"
        self.origins = origins if len(origins) <= _MAX_ORIGINS else SCORE_ORIGINS


class Constant(Value):
    __slots__ = ("location", "value")

    def __init__(self, value: object, location: Location | None = None) -> None:
        self.value, self.location = value, location
        super().__init__(_format_constant(value))


class Reference(Value):
    """A name outside the repository, such as `langsmith.Client().evaluate`."""

    __slots__ = ("location", "name")

    def __init__(self, name: str, key: str = "", origins: Origins = EXTERNAL_ORIGINS) -> None:
        self.name = name[:_MAX_KEY_LENGTH]
        self.location: Location | None = None  # where it is last written
        super().__init__(key or name, origins)


class Operation(Value):
    __match_args__ = __slots__ = ("operator", "operands")

    def __init__(self, operator: str, *operands: Value) -> None:
        self.operator, self.operands = operator, operands
        super().__init__(f"{operator}({', '.join([item.key for item in operands])})", merge_origins(operands))


class Condition(NamedTuple):
    value: Value
    truth: bool = True

    def negate(self) -> Condition:
        return Condition(self.value, not self.truth)


class Choice(Value):
    """`then` if `condition` held, else `otherwise`."""

    __match_args__ = __slots__ = ("condition", "then", "otherwise")

    def __init__(self, condition: Condition, then: Value, otherwise: Value) -> None:
        self.condition, self.then, self.otherwise = condition, then, otherwise
        key = f"({then.key} if {condition.value.key} is {condition.truth} else {otherwise.key})"
        super().__init__(key, merge_origins((condition.value, then, otherwise)))


class Container(Value):
    """A mutable value."""

    __slots__ = ("condition_depth", "is_exact", "owner", "parents")

    def __init__(self, key: str, members: Iterable[Value]) -> None:
        super().__init__(key)
        self.is_exact = True  # otherwise its members are only representative
        self.owner: object = None  # the `Trace` of the test that created it; None if other code can read it
        self.condition_depth = 0  # the number of conditions at its creation
        self.parents: set[Container] = set()
        for member in members:
            self.propagate_origins(member)

    def propagate_origins(self, member: Value) -> None:
        """Make this container, and those that contain it, depend on `member`."""
        if isinstance(member, Container):
            member.parents.add(self)
        stack = [self] if member.origins else []
        while stack:
            container = stack.pop()
            if not member.origins <= container.origins and len(container.origins) <= _MAX_ORIGINS:
                container.origins |= member.origins
                stack += container.parents


class ListValue(Container):
    """A list, tuple, set or iterator."""

    __slots__ = ("guards", "items")

    def __init__(self, items: Iterable[Value]) -> None:
        self.items = list(items)
        if len(self.items) > MAX_CASES:
            raise StepLimitError
        self.guards: list[Condition] = []  # under which items were added
        super().__init__(f"[{', '.join([item.key for item in self.items])}]", self.items)


class Record(Container):
    """A dict, an instance of a repository class, or an object of a library."""

    __slots__ = ("cls", "fields", "kind", "location", "name")

    def __init__(self, kind: RecordKind, name: str, fields: dict[Hashable, Value], cls: Class | None = None) -> None:
        self.kind, self.name, self.fields, self.cls = kind, name, fields, cls
        self.location: Location | None = None  # set for a mark or a metric
        super().__init__(f"{name}({format_fields(fields)})", fields.values())


class Scope(Struct, eq=False):
    file: ParsedFile
    parent: Scope | None = None
    condition_depth: int = 0  # the number of conditions on entry
    variables: dict[str, Value] = field(default_factory=dict)
    outer_names: set[str] = field(default_factory=set)  # declared `global` or `nonlocal`
    star_imports: list[Value] = field(default_factory=list)
    is_class_body: bool = False


class Function(Value):
    __slots__ = ("decorators", "defaults", "is_method", "node", "receiver", "scope")

    def __init__(
        self, node: FunctionNode | ast.Lambda, scope: Scope, defaults: dict[str, Value], decorators: Sequence[Value]
    ) -> None:
        """`scope` is the one in which it is defined."""
        self.node, self.defaults, self.decorators, self.is_method = node, defaults, decorators, scope.is_class_body
        self.scope = scope.parent if scope.is_class_body and scope.parent else scope
        self.receiver: Value | None = None  # set on a bound method
        super().__init__(compute_digest(ast.dump(node)) if isinstance(node, ast.Lambda) else node.name)

    def bind(self, receiver: Value) -> Function:
        method = copy(self)
        method.receiver = receiver
        return method

    def has_decorator(self, *names: str) -> bool:
        return any(isinstance(item, Reference) and item.name in names for item in self.decorators)


class Class(Value):
    __slots__ = ("ancestors", "decorators", "external_bases", "node", "scope")

    def __init__(self, node: ast.ClassDef, scope: Scope, bases: Sequence[Value], decorators: Sequence[Value]) -> None:
        self.node, self.scope, self.decorators = node, scope, decorators
        classes = [base for base in bases if isinstance(base, Class)]
        hierarchy = [self, *(*base.ancestors for base in classes)]
        self.ancestors: list[Class] = list(dict.fromkeys(reversed(hierarchy)))[::-1]  # itself first
        self.external_bases: set[str] = {*base.external_bases for base in classes}
        self.external_bases |= {base.key for base in bases if not isinstance(base, Class)}
        super().__init__(node.name)

    def find_member(self, name: str) -> Value | None:
        return next((cls.scope.variables[name] for cls in self.ancestors if name in cls.scope.variables), None)


def merge_origins(values: Iterable[Value]) -> Origins:
    return frozenset().union(*[value.origins for value in values])


def format_fields(fields: dict[Hashable, Value]) -> str:
    return ", ".join(sorted([f"{name}={value.key}" for name, value in fields.items()]))


def get_number(value: Value | None) -> float | None:
    number = value.value if isinstance(value, Constant) else None
    return float(number) if isinstance(number, int | float) and abs(number) < 1e18 else None


def get_text(value: Value | None) -> str | None:
    return value.value if isinstance(value, Constant) and isinstance(value.value, str) else None


def list_elements(value: Value) -> list[Value]:
    """Return what iterating over `value` yields; an unknown element represents any number of them."""
    if isinstance(value, Record) and value.kind == "dataset":
        value = value.fields["test_cases"]
    if isinstance(value, ListValue) and (value.items or value.is_exact):
        return value.items
    return [Operation("element", value)]


def _format_constant(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return repr(value)
    return f"{value:.15g}" if abs(value) < 1e18 else "large number"


NONE = Constant(None)
NO_RETURN = Value("no return")  # the result of a call that ends the test or the process

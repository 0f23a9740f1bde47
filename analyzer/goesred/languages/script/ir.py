"""The intermediate representation that each script language is translated into. Statements are expressions in it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec import Struct, field

from goesred.languages.script.domain import ANY_VALUE, UNDEFINED_VALUE, Value, create_number
from goesred.languages.script.syntax_errors import ScriptDiagnostic

MAX_DEPTH = 60
MAX_SOURCE_LENGTH = 100_000

Binding = Literal["variable", "hoisted", "lexical", "constant"]


class UnsupportedScriptError(Exception):
    """The script exceeds a size or step limit, or uses a construct that cannot be analysed."""


class InvalidScriptError(Exception):
    def __init__(self, diagnostic: ScriptDiagnostic) -> None:
        self.diagnostic = diagnostic


class Variable(Struct, eq=False):
    binding: Binding
    function_scope: Scope
    is_volatile: bool = False  # another function assigns it, so any call may change it


class Scope:
    __slots__ = ("function", "parent", "variables")

    def __init__(self, parent: Scope | None, *, is_block: bool = False) -> None:
        self.parent = parent
        self.function: Scope = parent.function if is_block and parent else self
        self.variables: dict[str, Variable] = {}

    def find_variable(self, name: str) -> Variable | None:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.variables:
                return scope.variables[name]
            scope = scope.parent
        return None


class Constant(Struct, frozen=True):
    value: Value
    regex: tuple[str, str] | None = None  # the pattern and flags of a regex literal


class Name(Struct, frozen=True):
    scope: Scope
    name: str


class Assign(Struct, frozen=True):
    target: Name
    value: Node
    is_declaration: bool = True


class AssignMember(Struct, frozen=True):
    receiver: Node
    key: Node
    value: Node


class Block(Struct, frozen=True):
    statements: Sequence[Node]


class If(Struct, frozen=True):
    test: Node
    consequent: Node
    alternative: Node


class Logical(Struct, frozen=True):
    operator: str  # "&&", "||" or "??"
    left: Node
    right: Node


class Operation(Struct, frozen=True):
    operator: str
    operands: Sequence[Node]


class Member(Struct, frozen=True):
    receiver: Node
    name: str
    is_optional: bool = False


class Call(Struct, frozen=True):
    callee: Node
    arguments: Sequence[Node]


class ListLiteral(Struct, frozen=True):
    items: Sequence[Node]
    is_mutable: bool = True


class RecordLiteral(Struct, frozen=True):
    keys: Sequence[str]
    values: Sequence[Node]


class Function(Struct, frozen=True):
    scope: Scope
    parameters: Sequence[Name]
    body: Node
    is_async: bool = False
    defaults: Sequence[Node] = ()  # Python's, for the last parameters; only symbolic execution reads them


class Return(Struct, frozen=True):
    value: Node


class Throw(Struct, frozen=True):
    value: Node


class Try(Struct, frozen=True):
    body: Node
    handlers: Sequence[Node]
    catches_all: bool
    alternative: Node


class Loop(Struct, frozen=True):
    """Runs `body` with `item` bound to each element of `iterable`. In a model, `NO_OP` makes it a `switch`."""

    item: Name
    iterable: Node
    body: Node


class Jump(Struct, frozen=True):
    """`break` or `continue`."""

    is_break: bool


class Opaque(Struct, frozen=True):
    """Code that is not modelled: its children may run in any order and any number of times, and it may throw."""

    children: Sequence[Node]
    assigned_names: Sequence[Name]
    source: str = ""  # with the other fields, it identifies the code
    operands: Sequence[Node] = ()  # evaluated once, before the children
    model: Node | None = None  # an equivalent that only symbolic execution supports; it shares the children


type Node = (
    Constant | Name | Assign | Block | If | Logical | Operation | Member | Call | ListLiteral | RecordLiteral | Function
    | Return | Throw | Try | Loop | Jump | Opaque | AssignMember
)  # fmt: skip

NO_OP, UNKNOWN = Constant(UNDEFINED_VALUE), Constant(ANY_VALUE)


def unpack_list(targets: Iterable[Name], source: Name) -> list[Node]:
    """Return the assignment of each element of `source` to its target."""
    return [
        Assign(target, Operation("index", (source, Constant(create_number(index)))))
        for index, target in enumerate(targets)
    ]


class Program(Struct):
    """A translated script, and the state of its translation."""

    is_python: bool
    setup: Node = NO_OP  # the top level of a module
    entry: Node = UNKNOWN  # evaluates to the function to call
    uses_reflection: bool = False  # it can access variables or built-ins in ways that are not tracked
    may_be_invalid: bool = False  # it may contain a syntax error that the parser accepts
    scope: Scope = field(default_factory=lambda: Scope(None))
    assigned_names: list[Name] = field(default_factory=list)
    assigned_globals: set[str] = field(default_factory=set)

    def declare(self, name: str, binding: Binding = "variable") -> Name:
        scope = self.scope if binding in ("lexical", "constant") else self.scope.function
        scope.variables.setdefault(name, Variable(binding, scope.function))
        return self.record_assignment(name)

    def record_assignment(self, name: str) -> Name:
        self.assigned_names.append(Name(self.scope, name))
        return self.assigned_names[-1]

    def create_opaque(self, source: str, translate: Callable[[], Iterable[Node]]) -> Opaque:
        start = len(self.assigned_names)
        children = list(translate())
        return Opaque(children, self.assigned_names[start:], source)

    def finalize(self, setup: Node, entry: Node) -> Program:
        self.setup, self.entry = setup, entry
        for target in self.assigned_names:
            variable = target.scope.find_variable(target.name)
            if variable is None:
                self.assigned_globals.add(target.name)
            elif variable.function_scope is not target.scope.function:
                variable.is_volatile = True
        return self

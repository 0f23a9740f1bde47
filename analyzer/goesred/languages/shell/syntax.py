"""The syntax tree of a shell script. A `row` is a zero-based line of the script."""

from typing import NamedTuple

from msgspec import Struct


class Text(Struct, frozen=True):
    text: str
    is_quoted: bool


class Parameter(Struct, frozen=True):
    """`$name`, or `${name[subscript]<operator><operand>}`."""

    name: str
    is_quoted: bool
    subscript: str | None = None
    operator: str = ""  # "length" for `${#name}`
    operand: Word = ()


class Substitution(Struct, frozen=True):
    body: Statement
    is_quoted: bool
    row: int


class Arithmetic(Struct, frozen=True):
    expression: Word


type Word = tuple[Text | Parameter | Substitution | Arithmetic, ...]


class Assignment(Struct, frozen=True):
    name: str
    values: tuple[Word, ...]
    is_array: bool
    is_append: bool


class Redirect(NamedTuple):
    operator: str  # with its file descriptor, as in `2>`; `<<` for a here-document or here-string
    target: Word


class Command(Struct, eq=False):
    """A simple command. `[ ]`, `[[ ]]`, `(( ))` and declarations are commands named by their first token."""

    row: int
    index: int  # distinguishes the commands of a script
    words: tuple[Word, ...]
    assignments: tuple[Assignment, ...] = ()


class Redirected(Struct, eq=False):
    body: Statement
    redirects: list[Redirect]


class Pipeline(Struct, eq=False):
    stages: list[Statement]
    operator_rows: list[int]


class Negation(Struct, eq=False):
    row: int
    body: Statement


class AndOrList(Struct, eq=False):
    first: Statement
    rest: list[tuple[str, int, Statement]]  # operator, its row, right operand


class Block(Struct, eq=False):
    statements: list[Statement]


class Subshell(Struct, eq=False):
    row: int
    body: Statement
    is_background: bool = False


class If(Struct, eq=False):
    row: int
    condition: Statement
    consequence: Statement
    alternative: Statement


class For(Struct, eq=False):
    row: int
    name: str
    values: tuple[Word, ...]
    body: Statement


class While(Struct, eq=False):
    row: int
    condition: Statement
    body: Statement
    update: Statement | None = None  # the third expression of `for ((;;))`


class Case(Struct, eq=False):
    row: int
    subject: Word
    items: list[tuple[tuple[Word, ...], Statement]]  # patterns, body


class Function(Struct, eq=False):
    name: str
    body: Statement


type Statement = (
    Command | Redirected | Pipeline | Negation | AndOrList | Block | Subshell | If | For | While | Case | Function
)

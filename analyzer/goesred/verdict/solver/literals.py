"""The input and the results of a theory, which decides a conjunction of literals."""

from typing import final

from msgspec import Struct

from goesred.model.formulas import Atom

type Literal[A: Atom = Atom] = tuple[A, bool]


@final
class Conflict(Struct, frozen=True):
    """Literals that cannot all hold."""

    literals: list[Literal]
    is_proved: bool = True  # otherwise they are neither a counterexample nor refuted


@final
class Solution(Struct, frozen=True):
    """The absence of a conflict."""

    is_decided: bool  # false if a conflict may have been missed
    text: str | None = None  # a value of the subject, or of the answer, that satisfies the literals about it

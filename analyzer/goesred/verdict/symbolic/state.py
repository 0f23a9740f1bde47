"""The state of a symbolic execution. Both branches of a condition run in turn, and each write records its path."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import astuple, replace

from goesred.languages.budget import StepBudget
from goesred.languages.script import ir
from goesred.model.formulas import Formula, Term, conjoin, create_term, disjoin, negate
from goesred.verdict.symbolic.values import (
    UNDEFINED,
    Cell,
    Closure,
    Frames,
    Leaf,
    ListItem,
    ListValue,
    Path,
    RecordValue,
    Value,
    merge_alternatives,
    select_value,
    wrap_leaf,
)

type ExitKind = Literal["return", "throw", "break", "continue"]

_MAX_STEPS = 200_000
_MAX_COMBINATIONS = 256


class Exit(Struct, frozen=True):
    kind: ExitKind
    path: Path
    value: Value


class ExecutionState(ABC):
    def __init__(self, is_python: bool) -> None:
        self.is_python = is_python
        self.budget = StepBudget(_MAX_STEPS)
        self.path: Path = ()
        self.frames: Frames = {}
        self.call_stack: list[ir.Function] = []
        self.exits: list[Exit] = []  # those that no enclosing construct has handled yet
        self.loops: list[tuple[Term, set[int]]] = []  # over unknown collections, with the ids of their variables
        self.jump_target_count = 0  # the enclosing loops and `switch` statements that are modelled
        self.assumptions: set[Hashable] = set()
        self.indexed_values: dict[tuple[Leaf, Leaf], Value] = {}  # by collection and unknown index
        self._frozen_cells: set[int] = set()

    @abstractmethod
    def evaluate(self, node: ir.Node) -> Value: ...

    @abstractmethod
    def call_value(self, callee: Leaf, arguments: Sequence[Value]) -> Value: ...

    @property
    def is_unreachable(self) -> bool:
        return bool(self.path) and self.path[-1] is False

    def get_guard(self, path: Path) -> Formula:
        """Return the conditions of `path` that do not already hold on the current path."""
        if self.path[: len(path)] == path:
            return True
        self.budget.consume(len(path))
        current = set(self.path)
        return conjoin([condition for condition in path if condition not in current])

    def run_branches(self, branches: Sequence[tuple[Formula, Callable[[], Value]]]) -> Value:
        """Run mutually exclusive `branches`, and continue where any of them completes."""
        if branches[0][0] is True:
            return branches[0][1]()
        entry_path, exit_count = self.path, len(self.exits)
        results = []
        for guard, run in branches:
            self.path = (*entry_path, guard)
            value = () if guard is False else run()
            if not self.is_unreachable:
                results.append((guard, value))
        self.resume_path(entry_path, exit_count, is_reachable=bool(results))
        return merge_alternatives(results)

    def resume_path(self, entry_path: Path, exit_count: int, *, is_reachable: bool = True) -> None:
        """Continue after a construct, on the part of `entry_path` that took none of the exits after `exit_count`."""
        self.path = entry_path
        condition = is_reachable and negate(disjoin([self.get_guard(item.path) for item in self.exits[exit_count:]]))
        if condition is not True:
            self.path = (*entry_path, condition)

    def add_exit(self, kind: ExitKind, value: Value = (), condition: Formula = True) -> Value:
        if condition is not False:
            self.exits.append(Exit(kind, (*self.path, condition), value))
            self.path = (*self.path, negate(condition))
        return wrap_leaf(UNDEFINED)

    def take_exits(self, kind: ExitKind, exit_count: int) -> list[Exit]:
        recent = self.exits[exit_count:]
        self.exits[exit_count:] = [item for item in recent if item.kind != kind]
        return [item for item in recent if item.kind == kind]

    def apply_operation(self, operation: Callable[..., Value], operands: Sequence[Value]) -> Value:
        """Run `operation` on each combination of the operands' leaves."""
        combination_count = math.prod(map(len, operands))
        if combination_count == 1:
            return operation(*[operand[0][1] for operand in operands])
        if combination_count > _MAX_COMBINATIONS:
            return operation(*map(self.freeze_value, operands))
        self.budget.consume(5 * combination_count)
        return self.run_branches(
            [
                (conjoin([guard for guard, _ in choice]), partial(operation, *[leaf for _, leaf in choice]))
                for choice in product(*operands)
            ]
        )

    def read_cell(self, cell: Cell) -> Value:
        writes: list[tuple[Formula, Value]] = []
        for path, value in reversed(cell):
            writes.append((self.get_guard(path), value))
            if writes[-1][0] is True:
                break
        result = writes.pop()[1]
        for guard, value in reversed(writes):
            result = select_value(guard, value, result)
        return result

    def find_cell(self, name: ir.Name, frames: Frames | None = None) -> Cell | None:
        variable = name.scope.find_variable(name.name)
        return (frames or self.frames).get(variable.function_scope, {}).get(variable) if variable else None

    def assign_variable(self, target: ir.Name, value: Value, is_declaration: bool) -> Value:
        variable = target.scope.find_variable(target.name)
        if variable is None:
            raise ir.UnsupportedScriptError
        frame = self.frames.setdefault(variable.function_scope, {})
        if not is_declaration and (variable.binding == "constant" or variable not in frame):
            self.assumptions.add(target.name)
        if variable not in frame or (is_declaration and variable.binding in ("lexical", "constant")):
            frame[variable] = []
        elif self.loops and id(frame[variable]) in self.loops[-1][1]:
            raise ir.UnsupportedScriptError  # a function that the loop calls assigns it
        frame[variable].append((self.path, value))
        return value

    def create_list(self, items: list[ListItem]) -> Value:
        return wrap_leaf(ListValue(items, len(self.loops)))

    def read_items(self, collection: ListValue | Term) -> list[ListItem]:
        if isinstance(collection, Term):
            return [ListItem((), wrap_leaf(create_term("element", collection)), (collection,))]
        if len(self.loops) > collection.loop_depth:
            collection.reading_loop = self.loops[collection.loop_depth]
        self.budget.consume(len(collection.items))
        return [replace(item, path=(self.get_guard(item.path),)) for item in collection.items]

    def create_opaque(self, operator: str, *operands: Leaf) -> Term:
        """Return the result of an operation that is not modelled, and assume that it succeeds."""
        term = create_term(operator, *map(self.freeze_leaf, operands))
        self.assumptions.add(term)
        return term

    def freeze_value(self, value: Value) -> str | float | Term:
        """Return an immutable equivalent of `value`, for use as an operand of a term."""
        if len(value) == 1:
            return self.freeze_leaf(value[0][1])
        return create_term("choice", *[(guard, self.freeze_leaf(leaf)) for guard, leaf in value])

    def freeze_leaf(self, leaf: Leaf) -> str | float | Term:
        self.budget.consume(1)
        if isinstance(leaf, ListValue):
            items = [(item.path, self.freeze_value(item.value), item.collections) for item in self.read_items(leaf)]
            return create_term("list", *items)
        if isinstance(leaf, RecordValue):
            fields = [(name, self.freeze_value(self.read_cell(cell))) for name, cell in leaf.fields.items()]
            return create_term("record", leaf.remainder, *fields)
        return self.freeze_code(leaf.function, leaf.frames) if isinstance(leaf, Closure) else leaf

    def freeze_code(self, root: ir.Node, frames: Frames) -> Term:
        """Return a term that is equal for equal code with equal free variables, whatever its variables are called."""
        tokens: list[Hashable] = []
        local_indexes: dict[object, int] = {}
        for node in iterate_nodes(root):
            self.budget.consume(1)
            if not isinstance(node, ir.Name):
                tokens.append((type(node).__name__, *map(_get_token, astuple(node))))
            elif (cell := self.find_cell(node, frames)) and id(cell) not in self._frozen_cells:
                self._frozen_cells.add(id(cell))  # a function may refer to itself
                tokens.append(self.freeze_value(self.read_cell(cell)))
                self._frozen_cells.remove(id(cell))
            elif variable := node.scope.find_variable(node.name):
                tokens.append(local_indexes.setdefault(variable, len(local_indexes)))
            else:
                tokens.append(node.name)
        return create_term("code", *tokens)


def _get_token(field: object) -> Hashable:
    if isinstance(field, (list, tuple)):
        return tuple(item if isinstance(item, str) else None for item in field)
    return field if isinstance(field, (str, bool, frozenset)) else None


def iterate_nodes(root: Any, *, skips: type | tuple[()] = ()) -> Iterator[Any]:
    """Yield `root` and its descendants in preorder, without those of nodes of the type `skips`."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ir.Opaque) and node.model is not None:
            pending.append(node.model)
        elif isinstance(node, (list, tuple)):
            pending += reversed(node)
        elif isinstance(node, Struct):
            yield node
            if not isinstance(node, skips):
                pending += reversed(astuple(node))

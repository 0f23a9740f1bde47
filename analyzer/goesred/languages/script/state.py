"""The abstract state at one point of a script: its variables, and which of its objects are still valid.

Aliases are not tracked. Each list and record belongs to an epoch, and any effect that is not modelled starts a new
epoch. Appending is the exception, because it is common: an element appended to one list may be in every list.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import count

from msgspec.structs import replace

from goesred.languages.script import domain
from goesred.languages.script.domain import (
    AbstractString,
    Atom,
    Closure,
    ListObject,
    RecordObject,
    Value,
    join_values,
)
from goesred.languages.script.ir import Function, UnsupportedScriptError, Variable

type Variables = dict[Variable, Value]

_MAX_STEPS = 50_000
_MAX_ITERATIONS = 24


def join_variables(left: Variables, right: Variables) -> Variables:
    return {
        key: join_values(left.get(key, domain.UNSET_VALUE), right.get(key, domain.UNSET_VALUE))
        for key in left.keys() | right.keys()
    }


def _copy_object(atom: ListObject | RecordObject, epoch: int, transform_member: Callable[[Value], Value]) -> Atom:
    if isinstance(atom, ListObject):
        return replace(atom, epoch=epoch, element=transform_member(atom.element))
    return RecordObject(epoch, {key: transform_member(field) for key, field in atom.fields.items()}, atom.is_open)


class InterpreterState(ABC):
    def __init__(self, is_python: bool) -> None:
        self.is_python = is_python
        self.variables: Variables = {}
        self.epoch = 0
        self.appended_elements = domain.BOTTOM
        self.catch_states: list[Variables | None] = []  # per enclosing `try`: the variables at an exception
        self.may_throw = False  # an exception may escape the script
        self.inspects_input_type = False  # it tests its input's type, so it may expect a non-string
        self.undefined_name: str | None = None
        self._remaining_steps = _MAX_STEPS

    @abstractmethod
    def read_member(self, receiver: Atom, name: str) -> Value | None:
        """Return the member `name` of `receiver`, or None if the access is not modelled."""

    @abstractmethod
    def call_for_each(self, items: ListObject, callback: Closure[Function]) -> Value:
        """Return the union of the results of `callback` on the elements of `items`."""

    def record_name_error(self, name: str) -> Value:
        self.undefined_name = self.undefined_name or name
        return self.record_exception()

    def count_steps(self, step_count: int) -> None:
        self._remaining_steps -= step_count
        if self._remaining_steps < 0:
            raise UnsupportedScriptError

    def copy_variables(self) -> Variables:
        self.count_steps(len(self.variables) // 4)
        return dict(self.variables)

    def record_exception(self) -> Value:
        if self.catch_states:
            self.catch_states[-1] = (
                self.copy_variables()
                if self.catch_states[-1] is None
                else join_variables(self.catch_states[-1], self.copy_variables())
            )
        else:
            self.may_throw = True
        return domain.BOTTOM

    def record_unknown_effect(self, result: Value = domain.ANY_VALUE) -> Value:
        self.epoch += 1
        self.record_exception()
        return result

    def record_type_inspection(self, atom: Atom) -> None:
        self.inspects_input_type |= isinstance(atom, AbstractString) and atom.is_input

    def get_truthiness(self, atom: Atom) -> Value:
        return (
            self.record_unknown_effect(domain.BOOLEAN)
            if self.is_python and atom is domain.ANY
            else domain.get_truthiness(self.is_python, atom)
        )

    def get_elements(self, items: ListObject) -> Value:
        return self.invalidate_stale_objects(join_values(items.element, self.appended_elements))

    def get_max_length(self, items: ListObject) -> float:
        return domain.MAX_LENGTH if self.appended_elements else items.max_length

    def invalidate_stale_objects(self, value: Value) -> Value:
        """Return `value` with each object of an earlier epoch replaced by `ANY`."""
        if not self.epoch:
            return value
        return frozenset(
            domain.ANY if isinstance(atom, (ListObject, RecordObject)) and atom.epoch != self.epoch else atom
            for atom in value
        )

    def truncate_nesting(self, value: Value, depth: int = 1) -> Value:
        """Return `value` for storage in an object, with objects nested deeper than `depth` replaced by `ANY`."""
        self.count_steps(len(value))
        return frozenset(
            (
                _copy_object(atom, self.epoch, lambda inner: self.truncate_nesting(inner, depth - 1))
                if depth
                else domain.ANY
            )
            if isinstance(atom, (ListObject, RecordObject))
            else atom
            for atom in self.invalidate_stale_objects(value)
        )

    def snapshot_value(self, value: Value) -> Value:
        """Return a copy of `value` that `restore_snapshot` can make valid again in a later epoch."""
        return self.truncate_nesting(value, 2)

    def restore_snapshot(self, value: Value) -> Value:
        return frozenset(
            _copy_object(atom, self.epoch, self.restore_snapshot)
            if isinstance(atom, (ListObject, RecordObject))
            else atom
            for atom in value
        )

    def iterate_to_fixpoint(self, run_iteration: Callable[[], list[Variables]], max_iterations: float) -> None:
        """Cover up to `max_iterations` calls of `run_iteration`, which returns its possible end states."""
        initial_effects = self.epoch, self.appended_elements
        for iteration in count(1):
            before, previous_effects = self.variables, (self.epoch, self.appended_elements)
            self.variables = self.copy_variables()
            after = before
            for end_state in run_iteration():
                after = join_variables(after, end_state)
            if iteration >= (_MAX_ITERATIONS if max_iterations <= _MAX_ITERATIONS else 3):
                after = {
                    key: value if value == before.get(key) else domain.ANY_VALUE | (value & domain.UNSET_VALUE)
                    for key, value in after.items()
                }
            self.variables = after
            # After one full iteration in a new epoch, further epochs add no information.
            is_stable = self.appended_elements == previous_effects[1] and (
                self.epoch == previous_effects[0] or previous_effects[0] != initial_effects[0]
            )
            if (after == before and is_stable) or (
                iteration >= max_iterations and initial_effects == (self.epoch, self.appended_elements)
            ):
                return

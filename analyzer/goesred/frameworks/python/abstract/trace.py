"""The record of one test or script: its checks, its answers, and its calls of code that is not read."""

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager

from msgspec import Struct, field

from goesred.frameworks.python.abstract.requirements import split_condition
from goesred.frameworks.python.abstract.values import (
    SCORE,
    Choice,
    Condition,
    Container,
    Operation,
    Origin,
    Origins,
    Record,
    Value,
    get_text,
    merge_origins,
)
from goesred.frameworks.python.syntax import get_location
from goesred.location import Location
from goesred.model.suite import ModelReference

IN_HANDLER = Value("except")


class Site(Struct, frozen=True):
    path: str
    node: ast.expr | ast.stmt

    @property
    def location(self) -> Location:
        return get_location(self.path, self.node)


class Check(Struct, eq=False):
    """One requirement whose violation raises `exception`."""

    name: str  # of the statement or call, such as `assert_test`
    site: Site
    condition: Condition
    origins: Origins  # of `condition` and of the conditions around it
    exception: str = "AssertionError"
    is_conditional: bool = False  # it is in a branch, a loop or a `try`
    swallowed_at: Location | None = None

    def list_aggregated_metrics(self) -> list[Value]:
        """Return the metrics whose verdicts it checks indirectly, as a pass rate does."""
        value = self.condition.value
        if isinstance(value, Operation) and value.operator == "success":
            return []
        metrics = {origin.metric.key: origin.metric for origin in value.origins if origin.metric}
        return [metrics[key] for key in sorted(metrics)]


class Trace(Struct, eq=False):
    checks: list[Check] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)  # under which the current statement executes
    branch_sites: dict[Value, Site] = field(default_factory=dict)  # the `if` statement of each condition
    iterable_keys: set[str] = field(default_factory=set)  # of unknown length, whose loop contains a check
    unread_calls: list[Origin] = field(default_factory=list)
    helper_checks: dict[Origin, Check] = field(default_factory=dict)  # by unread call of a function that asserts
    dropped: set[Origin] = field(default_factory=set)  # the origins of results that a statement discards
    answers: list[Value] = field(default_factory=list)
    inputs: list[Value] = field(default_factory=list)  # the questions; they identify the case
    graded: set[Origin] = field(default_factory=set)  # the origins of answers and of recorded scores
    supplied: set[Origin] = field(default_factory=set)  # the origins of everything else that a library receives
    measurements: set[tuple[str, str]] = field(default_factory=set)  # the keys of a measure and of a test case
    success_origins: Origins = frozenset()  # of the metrics of the latest `evaluate`
    models: list[ModelReference] = field(default_factory=list)
    evaluation_site: Site | None = None  # the first call that produces or records a score
    runs_experiment: bool = False  # it calls `evaluate`, `Eval` or `assert_test`
    has_checking_task: bool = False  # the task of an `Eval` contains an assertion
    reporters: list[Record] = field(default_factory=list)  # the arguments of each Braintrust `Reporter`
    skipped_at: Location | None = None
    has_other_check: bool = False  # it can fail in a way that `checks` does not describe
    jump_origins: set[Origin] = field(default_factory=set)  # of the conditions of early returns and exits
    effect_count: int = 0
    checks_before_effect: int = 0  # the length of `checks` at the latest effect

    @contextmanager
    def assume(self, *conditions: Condition) -> Iterator[None]:
        depth = len(self.conditions)
        self.conditions += conditions
        try:
            yield
        finally:
            del self.conditions[depth:]

    def get_condition_origins(self, depth: int = 0) -> Origins:
        return merge_origins(condition.value for condition in self.conditions[depth:])

    def merge_assignment(self, old: Value | None, new: Value, depth: int) -> Value:
        """Return the content of a variable that was created under `depth` conditions, after it is assigned `new`."""
        if old is None or len(self.conditions) <= depth:
            return new
        choice = Choice(self.conditions[-1], new, old)
        choice.origins |= self.get_condition_origins(depth)
        return choice

    def resolve_choice(self, value: Value) -> Value:
        if isinstance(value, Choice) and any(value.condition is item for item in self.conditions):
            return value.then
        return value

    def read_unknown_member(self, operator: str, owner: Value, name: Value) -> Operation:
        """Return an attribute or item. In data derived from a result, `success` can be any metric's verdict."""
        member = Operation(operator, owner, name)
        if SCORE in owner.origins and get_text(name) == "success":
            member.origins |= self.success_origins
        return member

    def mark_local[T: Container](self, container: T) -> T:
        """Mark a new `container` as local to this trace."""
        container.owner, container.condition_depth = self, len(self.conditions)
        return container

    def record_effect(self) -> None:
        """Note a statement that can record whether the checks before it passed."""
        self.effect_count += 1
        self.checks_before_effect = len(self.checks)

    def record_jump(self) -> None:
        self.record_effect()
        self.jump_origins |= self.get_condition_origins()

    def record_unread_call(self, key: str, inputs: Origins, *, contains_assertion: bool = False) -> Value:
        """Return the call's result."""
        self.record_effect()
        inputs |= self.get_condition_origins() & {SCORE}
        contains_assertion = contains_assertion or any(origin.contains_assertion for origin in inputs)
        origin = Origin(key, inputs, contains_assertion, self.evaluation_site is not None)
        self.unread_calls.append(origin)
        return Value(key, inputs & {SCORE} | {origin})

    def record_evaluation(self, site: Site, answers: Iterable[Value] = ()) -> None:
        self.evaluation_site = self.evaluation_site or site
        for answer in answers:
            self.answers.append(answer)
            self.graded |= answer.origins

    def require(self, name: str, site: Site, condition: Condition, exception: str = "AssertionError") -> None:
        """Add a check for each conjunct of `condition`."""
        surrounding = self.get_condition_origins()
        parts = list(split_condition(condition))
        for part in parts:
            origins = part.value.origins | surrounding
            self.checks.append(Check(name, site, part, origins, exception, bool(self.conditions)))
        self.has_other_check |= not parts

    def record_failure(self, name: str, site: Site, exception: str) -> None:
        """Add the check that a `raise`, or a call like it, makes of the conditions around it."""
        self.record_effect()
        is_in_handler = any(condition.value is IN_HANDLER for condition in self.conditions)
        if guards := [condition for condition in self.conditions if condition.value.origins]:
            self.require(name, self.branch_sites.get(guards[-1].value, site), guards[-1].negate(), exception)
        elif self.jump_origins and not is_in_handler:
            self.require(name, site, Condition(Value("early exit", frozenset(self.jump_origins))), exception)
        else:
            self.has_other_check = True

    def list_answer_checks(self) -> list[Check]:
        """Return the checks whose removal can let a bad answer pass, unlike one of literals or of the environment."""
        helper_checks = [
            check
            for call, check in self.helper_checks.items()
            if call in self.dropped and call not in self.graded and not check.origins.isdisjoint({SCORE, *self.graded})
        ]
        return [check for check in self.checks if check.origins] + helper_checks

    def list_checking_calls(self) -> tuple[list[Origin], list[Origin]]:
        """Return the unread calls that can check an answer or score, and the others whose result is dropped."""
        upstream, all_upstream = (
            _compute_input_closure(self.graded),
            _compute_input_closure(self.graded | self.supplied),
        )
        answer_keys, checking, dropped = {answer.key for answer in self.answers}, [], []
        for call in self.unread_calls:
            reads_answer = not call.inputs.isdisjoint(self.graded if call in all_upstream else upstream)
            if reads_answer and call in all_upstream and call not in upstream:
                # It prepares an input of the judge, as from the response object that also contains the answer.
                reads_answer = any(key in call.key for key in answer_keys)
            if call.contains_assertion or SCORE in call.inputs or reads_answer:
                checking.append(call)
            elif call in self.dropped and call not in all_upstream:
                dropped.append(call)
        return checking, dropped


def _compute_input_closure(origins: set[Origin]) -> set[Origin]:
    closure, stack = set(origins), list(origins)
    while stack:
        inputs = stack.pop().inputs - closure
        closure |= inputs
        stack += inputs
    return closure


class Call(Struct, frozen=True):
    """A call with evaluated arguments, as the model of a library receives it."""

    trace: Trace
    site: Site
    arguments: dict[Hashable, Value]  # by position or keyword; `UNPACKED` if `*` or `**` hides some
    invoke: Callable[[Value, Origins], Value]  # calls a function with unknown arguments that have these origins
    contains_assertion: Callable[[Value], bool]

    def get(self, *names: Hashable) -> Value | None:
        """Return the argument that has one of these positions or keywords."""
        return next((self.arguments[name] for name in names if name in self.arguments), None)

    @property
    def positional(self) -> list[Value]:
        return [value for name, value in self.arguments.items() if isinstance(name, int)]

    @property
    def origins(self) -> Origins:
        return merge_origins(self.arguments.values())


UNPACKED = "*"

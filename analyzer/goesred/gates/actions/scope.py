"""The expression contexts of a job or composite action, and the evaluation of `if`, `env` and `with` in them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from goesred.formats import MappingNode
from goesred.gates.actions.events import remove_assumptions
from goesred.gates.actions.nodes import get_location, get_mapping
from goesred.gates.state import State, Variable
from goesred.languages.partial_text import derive_unknown, extract_taint
from goesred.languages.workflow_expression import evaluate_expression, evaluate_template, format_value, is_truthy
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import Trigger, describe_unknown_gate
from goesred.patterns import compile_lazily

_MAX_ENTRY_COUNT = 1_000
_MAX_VALUE_LENGTH = 20_000
_STATUS_FUNCTION = compile_lazily(r"\b(?:success|failure|always|cancelled)\s*\(", re.IGNORECASE)


class Scope(Struct, frozen=True):
    contexts: Mapping[str, Any]  # those that are the same on every path
    run_defaults: Mapping[str, Any] = frozendict()
    labels: tuple[str, ...] = ()
    checkout_directory: str = ""  # of the repository, relative to the workspace

    def get_contexts(self, state: State) -> dict[str, Any]:
        needs = state.contexts.get("needs", {})
        return {
            **self.contexts,
            **state.contexts,
            "env": {name: variable.text for name, variable in state.variables.items()},
            # A path ends at its first failed step or job.
            "success()": "steps" in state.contexts or all(job.get("result") != "skipped" for job in needs.values()),
            "failure()": False,
            "always()": True,
            "cancelled()": False,
        }

    def evaluate_text(self, value: object, state: State) -> str:
        is_template = isinstance(value, str) and "${{" in value
        return format_value(evaluate_template(value, self.get_contexts(state)) if is_template else value)

    def evaluate_entries(self, entries: MappingNode, state: State) -> dict[str, Variable]:
        """Evaluate an `env`, `with` or `outputs` mapping."""
        if not entries or len(entries) > _MAX_ENTRY_COUNT:
            return {}
        contexts = self.get_contexts(state)
        texts = {name: format_value(evaluate_template(value, contexts)) for name, value in entries.items()}
        return {
            name: Variable(
                (text if len(text) <= _MAX_VALUE_LENGTH else derive_unknown(text),), get_location(entries, name)
            )
            for name, text in texts.items()
        }

    def apply_environment(self, node: MappingNode, state: State) -> State:
        return state.with_variables(self.evaluate_entries(get_mapping(node, "env"), state))


class Selection(NamedTuple):
    selected: list[State]
    skipped: list[State]
    trigger: Trigger | None  # set unless the step or job is executed whenever all runs pass


def select_states(node: MappingNode, noun: str, states: list[State], scope: Scope) -> Selection:
    """Apply the `if` of a step or job. `noun` says which it is."""
    condition = node.get("if")
    if condition is None and noun == "step":
        return Selection(states, [], None)
    selected: list[State] = []
    skipped: list[State] = []
    location = get_location(node, "if" if condition is not None else "needs")
    depends_on_results = may_be_true = False
    for state in states:
        contexts = scope.get_contexts(scope.apply_environment(node, state) if noun == "step" else state)
        value = _evaluate_condition(condition, contexts)
        if is_truthy(value) is False and not selected:
            general_contexts = {**contexts, "github": remove_assumptions(contexts["github"])}
            may_be_true |= is_truthy(_evaluate_condition(condition, general_contexts)) is not False
        if not contexts["success()"] and not _STATUS_FUNCTION.search(str(condition)):
            value, location = False, get_location(node, "needs")
        if (is_true := is_truthy(value)) is None:
            depends_on_results |= bool(taint := extract_taint(str(value)))
            true_state, false_state = state.split(location, taint)
            selected.append(true_state)
            skipped.append(false_state)
        else:
            (selected if is_true else skipped).append(state)
    if not selected and not may_be_true:
        cause = (
            "needs a job that is skipped"
            if location == get_location(node, "needs")
            else "has a condition that is never true"
        )
        message = Message(f"The {noun} that runs the eval {cause} on a pull request, so failing tests cannot fail one.")
        reason = Diagnostic(location, "unreachable", message, Message(f"Let the {noun} run on pull requests."))
        return Selection(selected, skipped, Trigger("never", reason))
    is_optional = all(any(state.is_passing for state in group) for group in (selected, skipped))
    if not selected or (is_optional and not depends_on_results):
        reason = describe_unknown_gate(location, f"the {noun} runs under a condition that is not constant")
        return Selection(selected, skipped, Trigger("unknown", reason))
    return Selection(selected, skipped, None)


def _evaluate_condition(condition: object, contexts: Mapping[str, Any]) -> object:
    if not isinstance(condition, str):
        return True if condition is None else condition
    return evaluate_template(condition, contexts) if "${{" in condition else evaluate_expression(condition, contexts)


def list_labels(node: MappingNode) -> tuple[str, ...]:
    return tuple(str(node[key]) for key in ("id", "name") if isinstance(node.get(key), str))

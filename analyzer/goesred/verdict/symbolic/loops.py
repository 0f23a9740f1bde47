"""Loops. One over a known list is unrolled; one over an unknown collection runs once, on an arbitrary element."""

from collections.abc import Callable

from msgspec.structs import replace

from goesred.languages.script import ir
from goesred.model.formulas import Formula, Term, conjoin, create_term
from goesred.verdict.symbolic.operators import count_items, evaluate_binary, quantify_item
from goesred.verdict.symbolic.state import ExecutionState, iterate_nodes
from goesred.verdict.symbolic.values import (
    UNDEFINED,
    Frames,
    Leaf,
    ListItem,
    ListValue,
    RecordValue,
    Value,
    select_value,
    wrap_leaf,
)


def get_items(state: ExecutionState, iterable: Leaf) -> list[ListItem]:
    frozen = iterable if isinstance(iterable, ListValue) else state.freeze_leaf(iterable)
    return state.read_items(frozen if isinstance(frozen, (ListValue, Term)) else create_term("constant", frozen))


def run_loop(
    state: ExecutionState, iterable: Leaf, body: ir.Node, frames: Frames, run_body: Callable[[ListItem], Value]
) -> Value:
    """Call `run_body` for each item. `body`, with the variables in `frames`, is the code that it executes."""
    entry_path, exit_count = state.path, len(state.exits)
    for item in get_items(state, iterable):
        if state.is_unreachable:
            break
        if item.collections:
            _run_quantified(state, item, body, frames, run_body)
        else:
            _run_iteration(state, item, run_body)
    state.take_exits("break", exit_count)
    state.resume_path(entry_path, exit_count)
    return wrap_leaf(UNDEFINED)


def run_switch(state: ExecutionState, body: ir.Node) -> Value:
    """Run `body` once. It may `break`, while `continue` belongs to an enclosing loop."""
    entry_path, exit_count = state.path, len(state.exits)
    state.jump_target_count += 1
    state.evaluate(body)
    state.jump_target_count -= 1
    state.take_exits("break", exit_count)
    state.resume_path(entry_path, exit_count)
    return wrap_leaf(UNDEFINED)


def _run_iteration(state: ExecutionState, item: ListItem, run_body: Callable[[ListItem], Value]) -> None:
    entry_path, exit_count = state.path, len(state.exits)
    guard = conjoin(item.path)
    if guard is not False:
        state.path = entry_path if guard is True else (*entry_path, guard)
        state.jump_target_count += 1
        run_body(item)
        state.jump_target_count -= 1
        state.take_exits("continue", exit_count)
        state.resume_path(entry_path, exit_count)


def _run_quantified(
    state: ExecutionState, item: ListItem, body: ir.Node, frames: Frames, run_body: Callable[[ListItem], Value]
) -> None:
    if any(collection in item.collections for collection, _ in state.loops):
        raise ir.UnsupportedScriptError  # both loops would bind the same element
    entry_path, exit_count = state.path, len(state.exits)
    targets = (node.target for node in iterate_nodes(body) if isinstance(node, ir.Assign))
    cells = list({id(cell): cell for target in targets if (cell := state.find_cell(target, frames))}.values())
    has_break = any(isinstance(node, ir.Jump) and node.is_break for node in iterate_nodes(body, skips=ir.Loop))
    # Whatever depends on earlier iterations is named after the code, so that it differs if the code does.
    code = state.freeze_code(body, frames) if cells or has_break else None
    carried = [
        (cell, state.read_cell(cell), create_term("carried", item.collections, code, index))
        for index, cell in enumerate(cells)
    ]
    for cell, _, placeholder in carried:
        cell.append((entry_path, wrap_leaf(placeholder)))
    outer_cell_ids = {id(cell) for frame in state.frames.values() for cell in frame.values()} - set(map(id, cells))
    state.loops += [(collection, outer_cell_ids) for collection in item.collections]
    _run_iteration(state, item, run_body)
    del state.loops[-len(item.collections) :]
    state.path = entry_path
    state.take_exits("break", exit_count)
    is_reached: Formula = state.create_opaque("reached", code) if code and has_break else True
    for cell, initial, placeholder in carried:
        cell.append((entry_path, _summarize_variable(state, item, initial, placeholder, state.read_cell(cell))))
    exits, state.exits[exit_count:] = state.exits[exit_count:], []
    # The first exit in the source is taken to be first in time, which is exact if all exits have one verdict.
    if len({_get_verdict(state, taken.value) for taken in exits if taken.kind == "return"}) > 1:
        is_reached = state.create_opaque("reached", state.freeze_code(body, frames))
    guards = [state.get_guard(taken.path) for taken in exits]
    for taken, guard in zip(exits, guards, strict=True):
        state.add_exit(taken.kind, taken.value, quantify_item(item, conjoin((guard, is_reached))))


def _get_verdict(state: ExecutionState, value: Value) -> object:
    leaf = value[0][1]
    if len(value) == 1 and isinstance(leaf, RecordValue) and "pass" in leaf.fields:
        return state.read_cell(leaf.fields["pass"])
    return value


def _summarize_variable(
    state: ExecutionState, item: ListItem, initial: Value, placeholder: Term, final: Value
) -> Value:
    """Return a variable's value after the loop, from its value `final` after one iteration."""
    updates = [(guard, leaf) for guard, leaf in final if leaf != placeholder]
    if not updates:
        return initial
    guard, leaf = updates[0]
    if len(updates) == 1 and leaf == Term("offset", (placeholder, 1.0)):
        return evaluate_binary(state, "+", initial, count_items(state, [replace(item, path=(*item.path, guard))]))
    if len(updates) == 1 and (isinstance(leaf, (str, float)) or (isinstance(leaf, Term) and not leaf.operands)):
        return select_value(quantify_item(item, guard), wrap_leaf(leaf), initial)
    return wrap_leaf(create_term("final", placeholder, item.path))

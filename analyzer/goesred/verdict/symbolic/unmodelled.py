"""Constructs whose control flow is only partly modelled: `try`, and opaque code."""

from functools import partial

from msgspec.structs import replace

from goesred.languages.script import ir
from goesred.model.formulas import Formula, Term, conjoin, create_term, disjoin, negate
from goesred.verdict.symbolic import calls
from goesred.verdict.symbolic.state import ExecutionState, iterate_nodes
from goesred.verdict.symbolic.values import UNDEFINED, Value, wrap_leaf

# An exception that is not modelled, raised inside a `try` of the entry function.
UNMODELLED_ERROR = Term("unmodelled-error")


def run_try(state: ExecutionState, node: ir.Try) -> Value:
    entry_path, exit_count = state.path, len(state.exits)
    state.assumptions.add(state.freeze_code(ir.Block(node.handlers), state.frames))
    if len(state.call_stack) == 1 and not state.loops:
        state.add_exit("throw", condition=UNMODELLED_ERROR)
    state.evaluate(node.body)
    thrown = state.take_exits("throw", exit_count)
    state.evaluate(node.alternative)
    is_reachable, state.path = not state.is_unreachable, entry_path
    uncaught: Formula = disjoin([state.get_guard(item.path) for item in thrown])
    for index, handler in enumerate(node.handlers):
        is_last = node.catches_all and index == len(node.handlers) - 1
        is_matching = is_last or create_term(
            "is-caught",
            index,
            state.freeze_code(handler.statements[0], state.frames) if isinstance(handler, ir.Block) else None,
        )
        state.path = (*entry_path, conjoin((uncaught, is_matching)))
        state.evaluate(handler)
        is_reachable |= not state.is_unreachable
        uncaught = conjoin((uncaught, negate(is_matching)))
    state.path = entry_path
    state.add_exit("throw", condition=uncaught)
    state.resume_path(entry_path, exit_count, is_reachable=is_reachable)
    return wrap_leaf(UNDEFINED)


def run_opaque(state: ExecutionState, node: ir.Opaque) -> Value:
    """Name the results, assignments and exits of unmodelled code after its source and its inputs."""
    operands = [state.freeze_value(state.evaluate(operand)) for operand in node.operands]
    term = state.create_opaque("opaque", state.freeze_code(replace(node, operands=()), state.frames), *operands)
    for child in iterate_nodes(node.children):
        is_mutation = isinstance(child, ir.AssignMember) or (
            isinstance(child, ir.Member) and child.name in calls.MUTATING_METHODS
        )
        if is_mutation and isinstance(child.receiver, ir.Name) and (cell := state.find_cell(child.receiver)):
            for _, leaf in state.read_cell(cell):
                calls.invalidate_object(state, leaf, term)
    for index, name in enumerate(node.assigned_names):
        variable = name.scope.find_variable(name.name)
        if variable and variable.function_scope in state.frames:
            state.assign_variable(name, wrap_leaf(create_term("assigned", term, index)), True)
    for index, child in enumerate(iterate_nodes(node.children, skips=ir.Function)):
        # A jump may belong to a loop inside `node` or to one around it.
        if isinstance(child, (ir.Return, ir.Throw)) or (isinstance(child, ir.Jump) and state.jump_target_count):
            condition = create_term("exits", term, index)
            state.run_branches([(condition, partial(state.evaluate, child)), (negate(condition), lambda: ())])
    return wrap_leaf(term)

"""Indexes, views and copies of lists and records. Each function returns None for what is not modelled."""

from collections.abc import Sequence

from msgspec.structs import replace

from goesred.model.formulas import Term, conjoin
from goesred.verdict.symbolic.loops import get_items
from goesred.verdict.symbolic.state import ExecutionState
from goesred.verdict.symbolic.values import Leaf, ListItem, RecordValue, Value, wrap_leaf


def _create_pair(state: ExecutionState, first: Leaf, second: Value) -> Value:
    return state.create_list([ListItem((), wrap_leaf(first)), ListItem((), second)])


def list_indexes(state: ExecutionState, collection: Leaf, *, includes_values: bool = False) -> Value:
    """Return the index of each item, or a pair of the index and the value. `read_member` resolves each index."""
    results, is_position_known = [], True
    for position, item in enumerate(get_items(state, collection)):
        is_position_known &= not item.collections and conjoin(item.path) is True
        index: Leaf = float(position)
        if not is_position_known:
            index = Term("position", (state.freeze_leaf(collection), position))
            state.indexed_values[collection, index] = item.value
        value = _create_pair(state, index, item.value) if includes_values else wrap_leaf(index)
        results.append(replace(item, value=value))
    return state.create_list(results)


def list_fields(state: ExecutionState, record: RecordValue, view: str) -> Value | None:
    """`view` is `keys`, `values`, or a name for the pairs of both."""
    if record.remainder is not None or record.has_added_fields:
        return None
    items = []
    for name, cell in record.fields.items():
        value = state.read_cell(cell)
        item = wrap_leaf(name) if view == "keys" else value if view == "values" else _create_pair(state, name, value)
        items.append(ListItem((), item))
    return state.create_list(items)


def create_set(state: ExecutionState, collection: Leaf) -> Value | None:
    """Model a set of constant strings as a list without duplicates."""
    items = get_items(state, collection)
    for item in items:
        if len(item.value) > 1 or not isinstance(item.value[0][1], str) or conjoin(item.path) is not True:
            return None
    return state.create_list(list({item.value: item for item in items}.values()))


def concatenate_lists(state: ExecutionState, collections: Sequence[Leaf]) -> Value:
    return state.create_list([*get_items(state, collection) for collection in collections])

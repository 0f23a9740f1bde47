"""Expands `strategy.matrix`."""

from collections.abc import Mapping
from itertools import islice, product
from typing import Any

from goesred.gates.actions.nodes import get_list
from goesred.languages.partial_text import UNKNOWN_TEXT
from goesred.languages.workflow_expression import evaluate_template

_MAX_COMBINATIONS = 256  # GitHub's limit
_MAX_CANDIDATES = 4 * _MAX_COMBINATIONS  # before `exclude`


def expand_matrix(node: object, contexts: Mapping[str, Any]) -> list[Any]:
    """Return the `matrix` context of each job instance."""

    def evaluate(value: object, depth: int = 0) -> Any:
        if isinstance(value, dict) and depth < 4:
            return {key: evaluate(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list) and depth < 4:
            return [evaluate(item, depth + 1) for item in value[:_MAX_CANDIDATES]]
        return evaluate_template(value, contexts)

    matrix = evaluate(node)
    if not isinstance(matrix, dict):
        return [{} if matrix is None else UNKNOWN_TEXT]
    included, excluded = (get_list(matrix.pop(key, None)) for key in ("include", "exclude"))
    candidates = list(islice(product(*map(get_list, matrix.values())), _MAX_CANDIDATES + 1)) if matrix else []
    combinations = [
        combination
        for values in candidates
        if (combination := dict(zip(matrix, values, strict=True)))
        and not any(isinstance(entry, dict) and entry.items() <= combination.items() for entry in excluded)
    ]
    added = []
    for entry in included:
        if not isinstance(entry, dict):
            return [UNKNOWN_TEXT]
        matches = [each for each in combinations if all(each[key] == entry[key] for key in entry if key in matrix)]
        for combination in matches:
            combination.update(entry)
        added += [] if matches else [entry]
    instances = combinations + added
    return instances if len(instances) <= _MAX_COMBINATIONS and len(candidates) <= _MAX_CANDIDATES else [UNKNOWN_TEXT]

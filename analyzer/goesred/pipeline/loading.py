"""Loads suites within the limits, in as few round trips as possible."""

from collections.abc import Callable, Iterable

from goesred.limits import LimitExceededError
from goesred.model.framework import LoadRequest
from goesred.model.suite import Dependencies, Suite
from goesred.pipeline.context import ReviewContext
from goesred.pipeline.discovery import Inventory
from goesred.pipeline.isolation import create_refused_suite, isolate_step
from goesred.repository.tree import Tree


def load_suites(
    context: ReviewContext,
    inventory: Inventory,
    paths: Iterable[str],
    needs_cases: Callable[[Suite], bool] = lambda _: True,
    other_tree: Tree | None = None,
) -> dict[str, Suite]:
    """Load every suite as far as the cached files allow, fetch all missing files in one request, and repeat.

    `needs_cases` sees the dependencies found so far; while it is false, only more dependencies are looked for. Each
    request also fetches the versions of its files in `other_tree`.
    """
    tree = inventory.tree
    suites = {path: Suite(path, Dependencies(path)) for path in paths}
    pending = list(suites)
    while pending:
        for path in pending:
            if not needs_cases(suites[path]):
                suites[path] = _load_suite(context, inventory, path, needs_cases=False)
            if needs_cases(suites[path]):
                known_paths = suites[path].dependencies.paths
                suites[path] = _load_suite(context, inventory, path, needs_cases=True)
                suites[path].dependencies.paths |= known_paths  # a refusal must not make the suite untouched
        pending = [path for path in pending if suites[path].dependencies.pending]
        missing = sorted({*suites[path].dependencies.pending for path in pending})
        tree.store.prefetch(tree.get_entries(missing) + (other_tree.get_entries(missing) if other_tree else []))
    return suites


def _load_suite(context: ReviewContext, inventory: Inventory, path: str, *, needs_cases: bool) -> Suite:
    dependencies = Dependencies(path)
    is_explicit = bool(context.configs)
    request = LoadRequest(
        inventory.tree, path, inventory.trace.runs, context.documents, dependencies, is_explicit, needs_cases
    )
    try:
        with isolate_step(context.get_step_timeout(is_essential=needs_cases)):
            suite: Suite = context.get_framework(path).load_suite(request)
            return suite
    except LimitExceededError as error:
        return create_refused_suite(path, dependencies, error)

"""Which of a workflow's events occur for a pull request, and the `github` context of each."""

from collections.abc import Iterator
from typing import Any

from goesred.formats import MappingNode
from goesred.gates.actions.nodes import get_list, get_location, get_mapping
from goesred.gates.path_filters import match_patterns
from goesred.gates.shell.unread import ENVIRONMENT_FILE, OUTPUT_FILE
from goesred.languages.partial_text import NONEMPTY_TEXT, UNKNOWN_TEXT, WORKSPACE, is_constant
from goesred.languages.workflow_expression import OTHER_KEYS, ConstrainedText
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import PathFilter, Trigger, describe_unknown_gate

_PULL_REQUEST_EVENTS = ("pull_request", "pull_request_target")
_DEFAULT_BRANCHES = ("main", "master", "develop", "dev", "trunk")
_DEFAULT_TYPES = ("opened", "synchronize", "reopened")
_SAMPLE_BRANCH = "any-branch"


def list_events(workflow: MappingNode) -> Iterator[tuple[str | None, Trigger]]:
    """Yield the events that a pull request causes; if there is none, None with the reason."""
    events = workflow.get("on")
    names = list(events) if isinstance(events, MappingNode) else get_list(events)
    location = get_location(workflow, "on")
    triggers: list[tuple[str | None, Trigger]] = [
        (name, trigger)
        for name in (*_PULL_REQUEST_EVENTS, "merge_group", "push")
        if name in names and (trigger := _evaluate_event(name, get_mapping(events, name), location))
    ]
    message = Message("The workflow does not start on pull requests, so failing tests cannot fail one.")
    reason = Diagnostic(location, "no-trigger", message, Message("Add `pull_request` to its events."))
    yield from triggers or [(None, Trigger("never", reason))]


def _evaluate_event(name: str, filters: MappingNode, location: Location) -> Trigger | None:
    def get_patterns(key: str) -> tuple[str, ...] | None:
        if key in filters or f"{key}-ignore" not in filters:
            return tuple(map(str, get_list(filters[key]))) if filters.get(key) else None
        return "**", *(f"!{pattern}" for pattern in get_list(filters[f"{key}-ignore"]))

    branches, paths, types = get_patterns("branches"), get_patterns("paths"), get_list(filters.get("types"))
    problem = None
    if name == "push":
        if branches is None and get_patterns("tags"):
            return None
        if branches and not match_patterns(branches, _SAMPLE_BRANCH):
            if not any("*" in pattern and not pattern.startswith(("release", "v", "!")) for pattern in branches):
                return None
            problem = "the workflow starts only for some branch names"
    elif branches and not any(match_patterns(branches, branch) for branch in _DEFAULT_BRANCHES):
        problem = "the workflow starts only for some base branches"
    if name in _PULL_REQUEST_EVENTS and types and "synchronize" not in types:
        if types == ["closed"]:
            return None
        problem = "the workflow does not start on `synchronize`, that is, on each push"
    key = "paths" if "paths" in filters else "paths-ignore"
    path_filters = (PathFilter(paths, get_location(filters, key)),) if paths else ()
    return (
        Trigger("unknown", describe_unknown_gate(location, problem), path_filters)
        if problem
        else Trigger(path_filters=path_filters)
    )


def create_github_context(event: str | None, trigger: Trigger) -> dict[str, Any]:
    """Describe a push to a pull request that is neither a draft nor from a fork."""
    repository = ConstrainedText(NONEMPTY_TEXT, lambda _: True)
    context: dict[str, Any] = {
        "workspace": WORKSPACE,
        "repository": repository,
        "repository_owner": repository,
        "sha": NONEMPTY_TEXT,
        "token": NONEMPTY_TEXT,
    }
    if event is None:
        return {OTHER_KEYS: UNKNOWN_TEXT, **context}
    base = ConstrainedText(NONEMPTY_TEXT, lambda other: other in _DEFAULT_BRANCHES or None)
    head = ConstrainedText(NONEMPTY_TEXT, lambda other: False if other in _DEFAULT_BRANCHES else None)
    repository_payload = {
        OTHER_KEYS: UNKNOWN_TEXT,
        "full_name": repository,
        "fork": False,
        "default_branch": "main",
        "owner": {"login": repository},
    }
    payload = {
        OTHER_KEYS: UNKNOWN_TEXT,
        "inputs": None,
        "schedule": None,
        "pull_request": None,
        "repository": repository_payload,
    }
    if event in _PULL_REQUEST_EVENTS:
        payload["action"] = "synchronize" if trigger.state == "always" else NONEMPTY_TEXT
        payload["pull_request"] = {
            OTHER_KEYS: UNKNOWN_TEXT, "draft": False, "merged": False, "state": "open", "number": NONEMPTY_TEXT,
            "head": {OTHER_KEYS: NONEMPTY_TEXT, "ref": head, "repo": repository_payload},
            "base": {OTHER_KEYS: NONEMPTY_TEXT, "ref": base, "repo": repository_payload},
        }  # fmt: skip
    references = {
        "pull_request": f"refs/pull/{NONEMPTY_TEXT}/merge",
        "pull_request_target": f"refs/heads/{NONEMPTY_TEXT}",
        "merge_group": f"refs/heads/gh-readonly-queue/{NONEMPTY_TEXT}",
        "push": ConstrainedText(f"refs/heads/{NONEMPTY_TEXT}", lambda other: head.is_equal(other.rpartition("/")[2])),
    }
    is_pull_request = event in _PULL_REQUEST_EVENTS
    context |= {"event_name": event, "event": payload, "ref": references[event], "ref_type": "branch"}
    context |= {"base_ref": base if is_pull_request else "", "head_ref": head if is_pull_request else ""}
    return {OTHER_KEYS: UNKNOWN_TEXT, "ref_name": base if event == "pull_request_target" else head, **context}


def remove_assumptions(github: dict[str, Any]) -> dict[str, Any]:
    """Return the `github` context with an unknown repository name, base branch and activity type."""
    name = ConstrainedText(NONEMPTY_TEXT, lambda other: None if is_constant(other) else True)
    action = ConstrainedText(NONEMPTY_TEXT, lambda other: None if other in _DEFAULT_TYPES else False)
    github = {**github, "repository": name, "repository_owner": name}
    if github.get("event_name") in _PULL_REQUEST_EVENTS:
        github |= {"base_ref": NONEMPTY_TEXT, "event": {**github["event"], "action": action}}
    return github


def create_runner_variables(github: dict[str, Any]) -> dict[str, str]:
    variables = {f"GITHUB_{name.upper()}": str(value) for name, value in github.items() if isinstance(value, str)}
    variables |= {"GITHUB_OUTPUT": OUTPUT_FILE, "GITHUB_ENV": ENVIRONMENT_FILE, "GITHUB_STEP_SUMMARY": "/dev/null"}
    return variables | {"CI": "true", "GITHUB_ACTIONS": "true", "RUNNER_TEMP": "/runner/temp"}

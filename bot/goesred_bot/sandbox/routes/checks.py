"""Check runs."""

import time
from functools import partial

from starlette.responses import Response

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint, require_fields
from goesred_bot.sandbox.api.responses import ApiError, InvalidRequestError, create_json_response, get_or_404
from goesred_bot.sandbox.common import Json, format_timestamp
from goesred_bot.sandbox.serializers.checks import serialize_check_run
from goesred_bot.sandbox.state.records import CheckRun

_CONCLUSIONS = ("action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out")
_WRITABLE_FIELDS = ("name", "status", "external_id", "details_url", "actions", "started_at", "title", "summary", "text")


def create_check_run(request: ApiRequest) -> Response:
    repository, github, body = request.repository, request.github, request.body
    require_fields(body, "name", "head_sha")
    if "output" in body:
        require_fields(body["output"], "title")
    _validate_check_run(body)
    run = CheckRun(github.generate_id(), github.app.id, request.get_commit_or_422(body["head_sha"]), body["name"])
    _update_fields(run, body)
    repository.check_runs[run.id] = run
    _emit_check_events(request, run, is_new=True)
    return create_json_response(serialize_check_run(repository, run), 201)


def update_check_run(request: ApiRequest) -> Response:
    run = get_or_404(request.repository.check_runs.get(request.path_params["check_run_id"]))
    if run.app_id != request.github.app.id:
        raise ApiError(403, "Invalid app_id - check run can only be modified by the GitHub App that created it.")
    _validate_check_run(request.body)
    if run.conclusion and request.body.get("status", "completed") != "completed":
        raise InvalidRequestError("A completed check run cannot be started again.")
    _update_fields(run, ({"actions": []} if request.github.options.update_clears_actions else {}) | request.body)
    _emit_check_events(request, run, is_new=False)
    return create_json_response(serialize_check_run(request.repository, run))


def list_check_runs(request: ApiRequest) -> Response:
    """Newest first."""
    runs = request.repository.get_check_runs(request.get_commit_or_422(request.path_params["ref"]))
    if request.query.get("filter", "latest") == "latest":
        runs = list({(run.app_id, run.name): run for run in runs}.values())
    for parameter, attribute in (("check_name", "name"), ("app_id", "app_id"), ("status", "status")):
        if parameter in request.query:
            runs = [run for run in runs if str(getattr(run, attribute)) == request.query[parameter]]
    return request.paginate(runs[::-1], partial(serialize_check_run, request.repository), "check_runs")


def _update_fields(run: CheckRun, body: Json) -> None:
    fields = body | body.get("output", {})
    run.annotations += fields.get("annotations", [])
    for name in _WRITABLE_FIELDS:
        setattr(run, name, fields.get(name, getattr(run, name)))
    if "conclusion" in body:
        run.status, run.completed_at, run.completion_time = "completed", format_timestamp(), time.monotonic()
        run.conclusion = body["conclusion"]  # assigned last, because other threads poll it


def _emit_check_events(request: ApiRequest, run: CheckRun, *, is_new: bool) -> None:
    if not request.github.options.echo_check_events:
        return
    repository, sender = request.repository, request.github.app.login
    if is_new:
        repository.emit_event("check_run", "created", sender, check_run=run)
    if run.conclusion:
        repository.emit_event("check_run", "completed", sender, check_run=run)
        repository.emit_event("check_suite", "completed", sender, check_suite=run.head_sha)


def _validate_check_run(body: Json) -> None:
    if body.get("status", "queued") not in ("queued", "in_progress", "completed"):
        raise InvalidRequestError(f"{body['status']} is not a status that an app can set.")
    if body.get("status") == "completed" or "completed_at" in body:
        require_fields(body, "conclusion")
    if body.get("conclusion", "success") not in _CONCLUSIONS:
        raise InvalidRequestError(f"{body['conclusion']} is not a conclusion that an app can set.")
    _validate_sizes(body, name=255, external_id=255, actions=3)
    for action in body.get("actions", []):
        require_fields(action, "label", "identifier", "description")
        _validate_sizes(action, label=20, identifier=20, description=40)
    if "output" in body:
        require_fields(body["output"], "summary")
        _validate_sizes(body["output"], title=255, summary=65_535, text=65_535, annotations=50)
        for annotation in body["output"].get("annotations", []):
            _validate_annotation(annotation)


def _validate_annotation(annotation: Json) -> None:
    require_fields(annotation, "path", "start_line", "end_line", "annotation_level", "message")
    _validate_sizes(annotation, message=65_536, raw_details=65_536, title=255)
    if annotation["annotation_level"] not in ("notice", "warning", "failure"):
        raise InvalidRequestError(f"{annotation['annotation_level']} is not an annotation level.")
    if not 1 <= annotation["start_line"] <= annotation["end_line"]:
        raise InvalidRequestError("start_line must be at least 1 and at most end_line.")
    if annotation["start_line"] != annotation["end_line"] and {"start_column", "end_column"} & annotation.keys():
        raise InvalidRequestError("start_column and end_column require start_line to equal end_line.")


def _validate_sizes(body: Json, **max_sizes: int) -> None:
    """The size of a string is its length in UTF-8 bytes."""
    for name, max_size in max_sizes.items():
        value = body.get(name, "")
        size = len(value.encode(errors="replace") if isinstance(value, str) else value)
        if size > max_size:
            raise InvalidRequestError(f"Only {max_size} are allowed in {name}; {size} were supplied.")


ENDPOINTS = (
    Endpoint("POST", "/repos/{owner}/{repo}/check-runs", create_check_run, "checks:write"),
    Endpoint("PATCH", "/repos/{owner}/{repo}/check-runs/{check_run_id:int}", update_check_run, "checks:write"),
    Endpoint("GET", "/repos/{owner}/{repo}/commits/{ref:path}/check-runs", list_check_runs, "checks:read"),
)

"""Repositories, branches, rules and collaborators."""

from starlette.responses import Response

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import NotFoundError, create_json_response, get_or_404
from goesred_bot.sandbox.serializers.accounts import serialize_user
from goesred_bot.sandbox.serializers.commits import serialize_commit
from goesred_bot.sandbox.serializers.repositories import get_html_url, serialize_repository
from goesred_bot.sandbox.state.records import Collaborator


def get_repository(request: ApiRequest) -> Response:
    return create_json_response(serialize_repository(request.repository) | {"network_count": 0, "subscribers_count": 0})


def list_rules(request: ApiRequest) -> Response:
    return request.paginate(request.repository.get_rules(request.path_params["branch"]), dict)


def get_branch(request: ApiRequest) -> Response:
    repository, name = request.repository, request.path_params["branch"]
    checks, html_url = repository.required_status_checks, get_html_url(repository)
    required_checks = {
        "enforcement_level": "everyone" if checks else "off",
        "contexts": [check["context"] for check in checks],
        "checks": checks,
    }
    branch = {
        "name": name,
        "commit": serialize_commit(repository, get_or_404(repository.branches.get(name))),
        "protected": bool(checks or repository.get_rules(name)),
        "protection": {"enabled": bool(checks), "required_status_checks": required_checks},
        "protection_url": f"{html_url}/settings/branches",
        "_links": {"self": request.api_url + request.path, "html": html_url},
    }
    return create_json_response(branch)


def get_collaborator_permission(request: ApiRequest) -> Response:
    repository, login = request.repository, request.path_params["username"]
    collaborator = repository.collaborators.get(login.lower())
    if collaborator is None:
        if request.github.options.non_collaborator_not_found:
            raise NotFoundError
        collaborator = Collaborator("", "none") if repository.private else Collaborator("read", "read")
    role = {"role_name": collaborator.role_name}
    user = serialize_user(request.github, login) | role
    return create_json_response({"permission": collaborator.permission, **role, "user": user})


_PREFIX = "/repos/{owner}/{repo}"
ENDPOINTS = (
    Endpoint("GET", _PREFIX, get_repository, "metadata:read"),
    Endpoint("GET", _PREFIX + "/rules/branches/{branch:path}", list_rules, "metadata:read"),
    Endpoint("GET", _PREFIX + "/branches/{branch:path}", get_branch, "contents:read", runs_git=True),
    Endpoint("GET", _PREFIX + "/collaborators/{username}/permission", get_collaborator_permission, "metadata:read"),
)

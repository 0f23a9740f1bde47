"""The app, its installations, access tokens and webhook configuration."""

import secrets
import time

from starlette.responses import Response

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import ApiError, NotFoundError, create_json_response, get_or_404
from goesred_bot.sandbox.common import format_timestamp
from goesred_bot.sandbox.serializers.accounts import serialize_app, serialize_installation
from goesred_bot.sandbox.serializers.repositories import serialize_repository
from goesred_bot.sandbox.state.app import has_permission
from goesred_bot.sandbox.state.installation import Token

_TOKEN_LENGTH = 520


def get_app(request: ApiRequest) -> Response:
    github = request.github
    return create_json_response(serialize_app(github) | {"installations_count": len(github.installations)})


def list_installations(request: ApiRequest) -> Response:
    return request.paginate(list(request.github.installations.values()), serialize_installation)


def get_repository_installation(request: ApiRequest) -> Response:
    owner, name = request.path_params["owner"], request.path_params["repo"]
    for installation in reversed(request.github.installations.values()):
        is_owner = installation.login.lower() == owner.lower()
        if is_owner and any(repository.has_name(name) for repository in installation.get_selected_repositories()):
            return create_json_response(serialize_installation(installation))
    raise NotFoundError


def create_token(request: ApiRequest) -> Response:
    github, body = request.github, request.body or {}
    installation = get_or_404(github.installations.get(request.path_params["installation_id"]))
    if installation.is_suspended:
        raise ApiError(403, "This installation has been suspended")
    permissions = body.get("permissions", installation.permissions)
    if not all(has_permission(installation.permissions, name, level) for name, level in permissions.items()):
        raise ApiError(422, "The permissions requested are not granted to this installation.")
    requested_keys = {*body.get("repositories", ()), *body.get("repository_ids", ())}
    repositories = installation.get_selected_repositories()
    ids = {repository.id for repository in repositories if {repository.name, repository.id} & requested_keys}
    if len(ids) < len(requested_keys):
        raise ApiError(422, "There is at least one repository that does not exist or is not accessible.")
    expiration_time = time.time() + github.options.token_seconds
    token = Token(installation, permissions, ids or None, expiration_time, github.options.fresh_token_failures)
    credential = f"ghs_{github.app.id}_{'.'.join(secrets.token_urlsafe(130) for _ in range(3))}"[:_TOKEN_LENGTH]
    github.tokens[credential] = token
    installation.tokens.append(token)
    fields = {
        "token": credential,
        "expires_at": format_timestamp(expiration_time),
        "permissions": permissions,
        "repository_selection": "selected" if ids else installation.selection,
    }
    return create_json_response(fields, 201)


def list_repositories(request: ApiRequest) -> Response:
    token = get_or_404(request.token)
    repositories = list(filter(token.can_access, token.installation.repositories))
    return request.paginate(repositories, serialize_repository, "repositories")


def get_webhook_config(request: ApiRequest) -> Response:
    url, content_type = request.github.app.webhook_url, "form" if request.github.options.form_webhooks else "json"
    return create_json_response({"url": url, "content_type": content_type, "secret": "*" * 8, "insecure_ssl": "0"})


def update_webhook_config(request: ApiRequest) -> Response:
    app = request.github.app
    app.webhook_url = request.body.get("url", app.webhook_url)
    app.webhook_secret = request.body.get("secret", app.webhook_secret)
    return get_webhook_config(request)


ENDPOINTS = (
    Endpoint("GET", "/app", get_app, "jwt"),
    Endpoint("GET", "/app/installations", list_installations, "jwt"),
    Endpoint("GET", "/repos/{owner}/{repo}/installation", get_repository_installation, "jwt"),
    Endpoint("POST", "/app/installations/{installation_id:int}/access_tokens", create_token, "jwt"),
    Endpoint("GET", "/installation/repositories", list_repositories, "metadata:read"),
    Endpoint("GET", "/app/hook/config", get_webhook_config, "jwt"),
    Endpoint("PATCH", "/app/hook/config", update_webhook_config, "jwt"),
)

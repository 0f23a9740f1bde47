"""Credentials, repository access and permissions."""

import time
from urllib.parse import urlencode

import jwt

from goesred_bot.sandbox.api.request import ApiRequest
from goesred_bot.sandbox.api.responses import ApiError, get_or_404
from goesred_bot.sandbox.state.app import has_permission
from goesred_bot.sandbox.state.github import GitHub
from goesred_bot.sandbox.state.installation import Token

_API_VERSIONS = ("2022-11-28", "2026-03-10")
_MAX_JWT_LIFETIME_SECONDS = 600


def authenticate_request(request: ApiRequest, access: str) -> None:
    """Set `request.token` if `access` is an installation permission."""
    if "user-agent" not in request.headers:
        raise ApiError(403, "Request forbidden by administrative rules. Please send a User-Agent header.")
    if request.headers.get("x-github-api-version", _API_VERSIONS[0]) not in _API_VERSIONS:
        raise ApiError(400, "The version you specified is not supported.")
    scheme, _, credential = request.headers.get("authorization", "").partition(" ")
    if access == "jwt":
        _verify_jwt(request.github, credential if scheme.lower() == "bearer" else "")
    elif access != "anonymous":
        request.token = _verify_token(request.github, credential if scheme.lower() in ("bearer", "token") else "")


def authorize_request(request: ApiRequest, token: Token, access: str) -> None:
    """Set `request.repository` if the path names one."""
    params = request.path_params
    if "repo" in params or "repository_id" in params:
        key = params.get("repository_id") or "{owner}/{repo}".format_map(params)
        repository = request.repository = get_or_404(token.find_repository(key))
        if "repo" in params and params["repo"].lower() != repository.name.lower():
            suffix = request.path.removeprefix(f"/repos/{key}") + "?" * bool(request.query) + urlencode(request.query)
            url = f"{request.api_url}/repositories/{repository.id}{suffix}"
            raise ApiError(301 if request.method == "GET" else 307, "Moved Permanently", {"location": url}, url=url)
        if repository.archived and request.method != "GET":
            raise ApiError(403, "Repository was archived so is read-only.")
    name, level = access.split(":")
    if not has_permission(token.permissions, name, level):
        headers = {"x-accepted-github-permissions": f"{name}={level}"}
        raise ApiError(403, "Resource not accessible by integration", headers)


def _verify_jwt(github: GitHub, credential: str) -> None:
    if not github.apps:
        raise ApiError(404, "Integration not found")
    app = github.app
    try:
        issuer = str(jwt.decode(credential, options={"verify_signature": False}).get("iss"))
        if issuer not in (str(app.id), app.client_id):
            raise ApiError(404, "Integration not found")
        key = jwt.Key.load(app.key.public_key(), "RS256")
        claims = jwt.decode(credential, key, ["RS256"], options={"require": ["iat", "exp"]})
    except jwt.ExpiredSignatureError:
        raise ApiError(401, "'Expiration time' claim ('exp') must be a numeric value in the future") from None
    except jwt.InvalidTokenError:
        raise ApiError(401, "A JSON web token could not be decoded") from None
    if claims["exp"] > time.time() + _MAX_JWT_LIFETIME_SECONDS:
        raise ApiError(401, "'Expiration time' claim ('exp') is too far in the future")


def _verify_token(github: GitHub, credential: str) -> Token:
    token = github.tokens.get(credential)
    if token is None or token.expiration_time <= time.time():
        raise ApiError(401, "Bad credentials")
    if token.installation.is_suspended:
        raise ApiError(403, "This installation has been suspended")
    if token.remaining_failures > 0:
        token.remaining_failures -= 1
        status = github.options.fresh_token_status
        raise ApiError(status, "Bad credentials" if status == 401 else "Resource not accessible by integration")
    return token

"""The ASGI application. A request passes routing, authentication, rate limits and faults, then reaches its handler."""

import asyncio
import hashlib
import json
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from http import HTTPMethod

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route, Router, compile_path

from goesred_bot.sandbox.api.authentication import authenticate_request, authorize_request
from goesred_bot.sandbox.api.faults import FaultInjector
from goesred_bot.sandbox.api.rate_limits import apply_rate_limits
from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import ApiError, NotFoundError
from goesred_bot.sandbox.routes import ENDPOINTS, GRAPHQL_ENDPOINT
from goesred_bot.sandbox.state.github import GitHub
from goesred_bot.sandbox.webhooks import Webhooks

GHES_PREFIX = "/api/v3"
_REPOSITORY_PATH = "/repos/{owner}/{repo}"


class Gateway:
    def __init__(self, github: GitHub, webhooks: Webhooks, faults: FaultInjector, requests: list[ApiRequest]) -> None:
        self._github = github
        self._webhooks = webhooks
        self._faults = faults
        self._requests = requests
        self.shutdown_event = asyncio.Event()

    def create_router(self) -> Router:
        fallback = Route("/{path:path}", self._reject_unknown_route, methods=list(HTTPMethod))
        rest_routes = [*self._create_routes(ENDPOINTS), fallback]
        graphql_routes = [self._create_route(path, GRAPHQL_ENDPOINT) for path in ("/graphql", "/api/graphql")]
        routes: list[BaseRoute] = [*graphql_routes, Mount(GHES_PREFIX, routes=rest_routes), *rest_routes]
        return Router(routes)

    def _create_routes(self, endpoints: Iterable[Endpoint]) -> Iterator[Route]:
        for endpoint in endpoints:
            yield self._create_route(endpoint.path, endpoint)
            if endpoint.path.startswith(_REPOSITORY_PATH) and endpoint.access != "jwt":
                suffix = endpoint.path.removeprefix(_REPOSITORY_PATH)
                yield self._create_route("/repositories/{repository_id:int}" + suffix, endpoint)

    def _create_route(self, path: str, endpoint: Endpoint) -> Route:
        _, template, _ = compile_path(endpoint.path)
        return Route(path, partial(self._handle_request, endpoint, template), methods=[endpoint.method])

    async def _reject_unknown_route(self, request: Request) -> Response:
        self._github.errors.append(f"no route for {request.method} {request.scope['path']}")
        return NotFoundError().response

    async def _handle_request(self, endpoint: Endpoint, template: str, http_request: Request) -> Response:
        with suppress(ClientDisconnect):
            request = await self._read_request(template, http_request)
            try:
                response = await self._dispatch_request(endpoint, request)
            except ApiError as error:
                response = error.response
            except Exception:
                self._github.errors.append(f"{request.method} {request.path} raised:\n{traceback.format_exc()}")
                response = ApiError(500, "Server Error").response
            request.status, request.end_time = response.status_code, time.monotonic()
            return response
        return Response(status_code=400)

    async def _read_request(self, template: str, request: Request) -> ApiRequest:
        prefix = request.scope.get("root_path", "")
        return ApiRequest(
            method=request.method,
            path=template if template == "/graphql" else request.scope["path"].removeprefix(prefix),
            route=template,
            query=dict(request.query_params),
            path_params=request.path_params,
            headers=dict(request.headers),
            raw_body=await request.body(),
            api_url=self._github.url + prefix,
            github=self._github,
            webhooks=self._webhooks,
            shutdown_event=self.shutdown_event,
            start_time=time.monotonic(),
        )

    async def _dispatch_request(self, endpoint: Endpoint, request: ApiRequest) -> Response:
        if endpoint.access == "browser":
            return endpoint.handler(request)
        self._requests.append(request)
        try:
            request.body = json.loads(request.raw_body) if request.raw_body else None
        except ValueError:
            raise ApiError(400, "Problems parsing JSON") from None
        authenticate_request(request, endpoint.access)
        call_handler = partial(_call_handler, endpoint, request)
        return await apply_rate_limits(request, partial(self._faults.handle_request, request, call_handler))


async def _call_handler(endpoint: Endpoint, request: ApiRequest) -> Response:
    handler = endpoint.handler
    try:
        if request.token:
            authorize_request(request, request.token, endpoint.access)
        response = await asyncio.to_thread(handler, request) if endpoint.runs_git else handler(request)
    except ApiError as error:
        return error.response
    return _apply_etag(request, response) if request.method == "GET" and response.status_code == 200 else response


def _apply_etag(request: ApiRequest, response: Response) -> Response:
    """Add an ETag to `response`, or return 304 if it matches If-None-Match."""
    tag = f'"{hashlib.sha1(response.body).hexdigest()}"'
    if tag in request.headers.get("if-none-match", ""):
        response = Response(status_code=304)
    response.headers["etag"] = f"W/{tag}"
    return response

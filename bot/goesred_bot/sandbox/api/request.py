"""An API request, and the declaration of an endpoint."""

import asyncio
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode

from starlette.responses import Response

from goesred_bot.sandbox.api.responses import ApiError, InvalidRequestError, create_json_response, get_or_404
from goesred_bot.sandbox.common import Json
from goesred_bot.sandbox.state.github import GitHub
from goesred_bot.sandbox.state.installation import Token
from goesred_bot.sandbox.state.pull_request import PullRequest
from goesred_bot.sandbox.state.repository import Repository
from goesred_bot.sandbox.webhooks import Webhooks


@dataclass(eq=False)
class ApiRequest:
    """The argument of a handler, and afterwards an entry of `Sandbox.requests`."""

    method: str
    path: str  # without the /api/v3 prefix
    route: str  # the OpenAPI path template
    query: dict[str, str]
    path_params: Json = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    raw_body: bytes = field(repr=False)
    api_url: str = field(repr=False)
    github: GitHub = field(repr=False)
    webhooks: Webhooks = field(repr=False)
    shutdown_event: asyncio.Event = field(repr=False)
    start_time: float  # time.monotonic()
    end_time: float = 0
    status: int = 0
    body: Any = field(default=None, repr=False)
    token: Token | None = field(default=None, repr=False)
    repository: Repository = field(init=False, repr=False)
    has_injected_fault: bool = False

    @property
    def installation_id(self) -> int | None:
        return self.token.installation.id if self.token else None

    @property
    def accepts_raw(self) -> bool:
        return ".raw" in self.headers.get("accept", "")

    @property
    def page_number(self) -> int:
        return int(self.query.get("page", 1))

    @property
    def page_size(self) -> int:
        return min(int(self.query.get("per_page", 30)), self.github.options.page_size)

    def get_pull_request(self, parameter: str = "pull_number") -> PullRequest:
        return get_or_404(self.repository.pull_requests.get(self.path_params[parameter]))

    def get_commit_or_422(self, ref: str) -> str:
        if sha := self.repository.resolve_visible_ref(ref):
            return sha
        raise ApiError(422, f"No commit found for SHA: {ref}")

    def format_link(self, relation: str, **query: object) -> str:
        return f'<{self.api_url}{self.path}?{urlencode({**self.query, **query})}>; rel="{relation}"'

    def paginate[T](self, items: Sequence[T], serialize: Callable[[T], Json], key: str | None = None) -> Response:
        """Return one page with its Link header: a list, or an object with `total_count` and the list under `key`."""
        number, size = self.page_number, self.page_size
        page = [serialize(item) for item in items[(number - 1) * size : number * size]]
        last_number = math.ceil(len(items) / size)
        links = [self.format_link("prev", page=number - 1)] if number > 1 else []
        if number < last_number:
            links += [self.format_link("next", page=number + 1), self.format_link("last", page=last_number)]
        headers = {"link": ", ".join(links)} if links else {}
        return create_json_response({"total_count": len(items), key: page} if key else page, 200, headers)


class Endpoint(NamedTuple):
    method: str
    path: str  # the OpenAPI path template, with Starlette convertors
    handler: Callable[[ApiRequest], Response]
    access: str  # "jwt", "anonymous", "browser", or an installation permission such as "checks:write"
    runs_git: bool = False  # if so the handler runs in a thread; the others run on the event loop and need no lock


def require_fields(body: Json | None, *names: str) -> None:
    for name in names:
        if (body or {}).get(name) is None:
            raise InvalidRequestError(f'"{name}" wasn\'t supplied.')

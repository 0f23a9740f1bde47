"""Fault injection. A fault is middleware: it receives the request and decides whether to call the handler."""

import asyncio
import random
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from starlette.responses import HTMLResponse, Response

from goesred_bot.sandbox.api.rate_limits import (
    CallNext,
    create_content_limit_response,
    create_primary_limit_response,
    create_secondary_limit_response,
)
from goesred_bot.sandbox.api.request import ApiRequest
from goesred_bot.sandbox.api.responses import ApiError
from goesred_bot.sandbox.state.base import BaseInstallation

type Fault = Callable[[ApiRequest, CallNext], Awaitable[Response]]

_BAD_GATEWAY_PAGE = "<html><body><h1>We could not respond to your request in time.</h1></body></html>"


def return_bad_gateway(*, after_write: bool = False, status: int = 502) -> Fault:
    """With `after_write`, the handler runs first, so the failed request has taken effect."""
    return _replace_response(lambda _: HTMLResponse(_BAD_GATEWAY_PAGE, status), after_write=after_write)


def return_error(status: int, message: str, errors: list[object] | None = None) -> Fault:
    return _replace_response(lambda _: ApiError(status, message, errors=errors or []).response)


def return_primary_rate_limit(status: int = 403, *, reset_after: float = 1) -> Fault:
    return _replace_response(lambda request: create_primary_limit_response(request, status, time.time() + reset_after))


def return_secondary_rate_limit(status: int = 403, *, retry_after: int | None = None) -> Fault:
    return _replace_response(lambda _: create_secondary_limit_response(status, retry_after))


def return_content_rate_limit(status: int = 403, *, retry_after: int | None = None) -> Fault:
    return _replace_response(lambda _: create_content_limit_response(status, retry_after))


def delay_response(seconds: float, *, after_write: bool = False) -> Fault:
    """Wait for `seconds`, or until shutdown, before the handler runs. With `after_write`, wait after it."""

    async def handle_request(request: ApiRequest, call_next: CallNext) -> Response:
        response = await call_next() if after_write else None
        with suppress(TimeoutError):
            await asyncio.wait_for(request.shutdown_event.wait(), seconds)
        return response or await call_next()

    return handle_request


def run_before_response(callback: Callable[[], object]) -> Fault:
    """Run `callback` in a thread, where it may block, before the handler."""

    async def handle_request(_: ApiRequest, call_next: CallNext) -> Response:
        await asyncio.to_thread(callback)
        return await call_next()

    return handle_request


def _replace_response(create_response: Callable[[ApiRequest], Response], *, after_write: bool = False) -> Fault:
    async def handle_request(request: ApiRequest, call_next: CallNext) -> Response:
        if after_write:
            await call_next()
        return create_response(request)

    return handle_request


@dataclass(eq=False)
class Injection:
    pattern: re.Pattern[str]
    fault: Fault
    times: float
    installation: BaseInstallation | None
    trigger_count: int = 0

    def matches_request(self, request: ApiRequest) -> bool:
        return (
            self.trigger_count < self.times
            and (self.installation is None or self.installation.id == request.installation_id)
            and self.pattern.search(f"{request.method} {request.path}") is not None
        )


_DEFAULT_RANDOM_FAULTS = (
    *[return_bad_gateway(), return_bad_gateway(after_write=True)] * 4,
    return_bad_gateway(status=503),
    return_secondary_rate_limit(429, retry_after=1),
)


class FaultInjector:
    def __init__(self) -> None:
        self.latency = 0.0  # seconds added to every request
        self._injections: list[Injection] = []
        self.inject_randomly(0)

    def inject(
        self, pattern: str, fault: Fault, *, times: float = 1, installation: BaseInstallation | None = None
    ) -> Injection:
        """Apply `fault` to the next `times` requests whose "METHOD /path" contains the regular expression `pattern`."""
        injection = Injection(re.compile(pattern), fault, times, installation)
        self._injections.append(injection)
        return injection

    def inject_randomly(
        self, rate: float, *, seed: int = 0, faults: tuple[Fault, ...] = _DEFAULT_RANDOM_FAULTS
    ) -> None:
        self._rate, self._random, self._random_faults = rate, random.Random(seed), faults

    def clear(self) -> None:
        self._injections = []
        self._rate = 0

    async def handle_request(self, request: ApiRequest, call_next: CallNext) -> Response:
        if self.latency:
            await asyncio.sleep(self.latency)
        fault = self._select_fault(request)
        request.has_injected_fault = fault is not None
        return await (fault(request, call_next) if fault else call_next())

    def _select_fault(self, request: ApiRequest) -> Fault | None:
        for injection in self._injections:
            if injection.matches_request(request):
                injection.trigger_count += 1
                return injection.fault
        return self._random.choice(self._random_faults) if self._random.random() < self._rate else None

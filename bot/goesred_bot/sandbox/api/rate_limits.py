"""Primary and secondary rate limits."""

import math
import time
from collections.abc import Awaitable, Callable

from starlette.responses import Response

from goesred_bot.sandbox.api.request import ApiRequest
from goesred_bot.sandbox.api.responses import ApiError, create_json_response
from goesred_bot.sandbox.state.quota import HOUR_SECONDS, Quota

type CallNext = Callable[[], Awaitable[Response]]


async def apply_rate_limits(request: ApiRequest, call_next: CallNext) -> Response:
    """Reject `request` if it exceeds a limit; otherwise count it and return `call_next()`."""
    quota_and_limit = _find_quota_and_limit(request)
    if quota_and_limit is None:
        return await call_next()
    (quota, limit), resource = quota_and_limit, "graphql" if request.route == "/graphql" else "core"
    quota.reset_if_expired()
    if quota.used[resource] >= limit:
        response = create_primary_limit_response(request, 403, quota.reset_time)
    elif quota.in_flight_count >= request.github.options.concurrent_requests:
        response = create_secondary_limit_response(403, 1)
    elif retry_after := _get_content_retry_after(request, quota):
        has_header = request.github.options.content_limit_has_retry_after
        response = create_content_limit_response(403, retry_after if has_header else None)
    else:
        response = await _count_request(request, quota, resource, call_next)
    used = quota.used[resource]
    values = {"limit": limit, "used": used, "remaining": max(limit - used, 0), "reset": math.ceil(quota.reset_time)}
    for name, value in {**values, "resource": resource}.items():
        response.headers.setdefault(f"x-ratelimit-{name}", str(value))
    return response


def create_primary_limit_response(request: ApiRequest, status: int, reset_time: float) -> Response:
    subject = f"installation ID {request.installation_id}" if request.token else f"app ID {request.github.app.id}"
    message = f"API rate limit exceeded for {subject}."
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(math.ceil(reset_time))}
    if request.route == "/graphql":
        return create_json_response({"errors": [{"type": "RATE_LIMITED", "message": message}]}, 200, headers)
    return ApiError(status, message, headers).response


def create_secondary_limit_response(status: int, retry_after: int | None, consequence: str = "") -> Response:
    message = f"You have exceeded a secondary rate limit{consequence}. Please wait a few minutes."
    return ApiError(status, message, {} if retry_after is None else {"retry-after": str(retry_after)}).response


def create_content_limit_response(status: int, retry_after: int | None) -> Response:
    consequence = " and have been temporarily blocked from content creation"
    return create_secondary_limit_response(status, retry_after, consequence)


def _find_quota_and_limit(request: ApiRequest) -> tuple[Quota, int] | None:
    options = request.github.options
    if request.token:
        limit = options.graphql_points_per_hour if request.route == "/graphql" else options.requests_per_hour
        return request.token.installation.quota, limit
    if request.route.startswith("/app/hook/deliveries") and options.delivery_requests_per_hour is not None:
        return request.github.delivery_quota, options.delivery_requests_per_hour
    return None


def _creates_content(request: ApiRequest) -> bool:
    is_write = request.method != "GET" and request.route.startswith("/repos/")
    return is_write and (request.github.options.checks_count_as_content or "/check-runs" not in request.route)


def _get_content_retry_after(request: ApiRequest, quota: Quota) -> int:
    """Return the seconds until the content limits admit `request`, or 0 if they do now."""
    if not _creates_content(request):
        return 0
    options, times, now = request.github.options, quota.content_creation_times, time.time()
    delays = [
        (times[-limit] if limit else now) + window_seconds - now
        for limit, window_seconds in ((options.content_per_minute, 60), (options.content_per_hour, HOUR_SECONDS))
        if limit is not None and len(times) >= limit
    ]
    return math.ceil(max([0, *delays]))


async def _count_request(request: ApiRequest, quota: Quota, resource: str, call_next: CallNext) -> Response:
    if _creates_content(request):
        quota.content_creation_times.append(time.time())
    quota.used[resource] += 1
    quota.in_flight_count += 1
    try:
        response = await call_next()
    finally:
        quota.in_flight_count -= 1
    if response.status_code == 304:  # exempt from the primary limit
        quota.used[resource] -= 1
    return response

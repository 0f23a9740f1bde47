"""The record of webhook deliveries, and redelivery."""

import itertools
import time
from collections.abc import Iterator

from starlette.responses import Response

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import ApiError, create_json_response, get_or_404
from goesred_bot.sandbox.common import Json, format_timestamp
from goesred_bot.sandbox.webhooks import Delivery

_RETENTION_SECONDS = 3 * 86_400
_STATUS_FILTERS = frozendict(success=range(200, 400), failure=range(400, 600))  # neither has 0, a failed connection


def list_deliveries(request: ApiRequest) -> Response:
    """Newest first. A cursor names the last delivery of the previous page."""
    deliveries = _iterate_deliveries(request)
    if cursor := request.query.get("cursor"):
        last_id = cursor.removeprefix("v1_")
        if not last_id.isdecimal():
            raise ApiError(400, "Invalid cursor")
        deliveries = itertools.dropwhile(lambda delivery: delivery.id != int(last_id), deliveries)
        next(deliveries, None)
    statuses = _STATUS_FILTERS.get(request.query.get("status", ""), range(600))
    deliveries = (delivery for delivery in deliveries if delivery.status in statuses)
    page = list(itertools.islice(deliveries, request.page_size))
    headers = {"link": request.format_link("next", cursor=f"v1_{page[-1].id}")} if next(deliveries, None) else {}
    return create_json_response([_serialize_delivery(delivery) for delivery in page], 200, headers)


def redeliver_webhook(request: ApiRequest) -> Response:
    delivery_id = request.path_params["delivery_id"]
    matches = (delivery for delivery in _iterate_deliveries(request) if delivery.id == delivery_id)
    request.webhooks.send_delivery(get_or_404(next(matches, None)))
    return create_json_response({}, 202)


def _iterate_deliveries(request: ApiRequest) -> Iterator[Delivery]:
    oldest_time = time.time() - _RETENTION_SECONDS
    return (delivery for delivery in reversed(request.webhooks.deliveries) if delivery.delivery_time >= oldest_time)


def _serialize_delivery(delivery: Delivery) -> Json:
    failure = f"Invalid HTTP Response: {delivery.status}" if delivery.status else "failed to connect to host"
    return {
        "id": delivery.id,
        "guid": delivery.guid,
        "delivered_at": format_timestamp(delivery.delivery_time),
        "redelivery": delivery.redelivery,
        "duration": round(delivery.duration, 2),
        "status": "OK" if delivery.succeeded else failure,
        "status_code": delivery.status,
        "event": delivery.event,
        "action": delivery.payload.get("action"),
        "installation_id": delivery.payload.get("installation", {}).get("id"),
        "repository_id": delivery.payload.get("repository", {}).get("id"),
    }


ENDPOINTS = (
    Endpoint("GET", "/app/hook/deliveries", list_deliveries, "jwt"),
    Endpoint("POST", "/app/hook/deliveries/{delivery_id:int}/attempts", redeliver_webhook, "jwt"),
)

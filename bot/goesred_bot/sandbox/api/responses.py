"""JSON responses and errors in GitHub's format."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

JSON_MEDIA_TYPE = "application/json; charset=utf-8"


def create_json_response(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(content), status, headers, JSON_MEDIA_TYPE)


class ApiError(Exception):
    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None, **fields: Any) -> None:
        self.response = create_json_response({"message": message, **fields, "status": str(status)}, status, headers)


class NotFoundError(ApiError):
    def __init__(self) -> None:
        super().__init__(404, "Not Found")


class InvalidRequestError(ApiError):
    def __init__(self, reason: str) -> None:
        super().__init__(422, f"Invalid request.\n\n{reason}")


def get_or_404[T](value: T | None) -> T:
    if value is None:
        raise NotFoundError
    return value

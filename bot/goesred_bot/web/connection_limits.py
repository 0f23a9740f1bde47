"""Bounds the time, memory and connections that clients can occupy before a request is authenticated.

At a limit, an existing connection is closed rather than a new one refused, so a webhook, which is small and completes
in milliseconds, is still served.
"""

import asyncio
import resource
from typing import Any, ClassVar, override

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from goesred_bot.telemetry import metrics

_REQUEST_TIMEOUT = 10  # seconds to send a whole request; GitHub waits no longer for the response
_MAX_HEADER_BYTES = 64 << 10
_MAX_BUFFERED_BYTES = 64 << 20  # in all incomplete requests
_MAX_CONNECTIONS = min(1024, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2)  # jobs need descriptors too


class LimitedHttpProtocol(HttpToolsProtocol):
    _open_connections: ClassVar[dict[LimitedHttpProtocol, None]] = {}  # ordered by their last request, oldest first
    _total_buffered_bytes: ClassVar[int] = 0

    _timeout_handle: asyncio.TimerHandle | None = None
    _buffered_bytes = 0  # of the incomplete request
    _has_headers = False

    @override
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._open_connections[self] = None
        self._start_request_timer()
        if len(self._open_connections) > _MAX_CONNECTIONS:
            next(iter(self._open_connections))._abort_connection("connections")

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        self._open_connections.pop(self, None)
        self._reset_request()
        super().connection_lost(exc)

    @override
    def data_received(self, data: bytes | memoryview) -> None:
        self._start_request_timer()
        self._buffered_bytes += len(data)
        LimitedHttpProtocol._total_buffered_bytes += len(data)
        super().data_received(data)
        if self._buffered_bytes > _MAX_HEADER_BYTES and not self._has_headers:
            self._abort_connection("headers")
        while self._total_buffered_bytes > _MAX_BUFFERED_BYTES:
            max(self._open_connections, key=lambda other: other._buffered_bytes)._abort_connection("memory")

    @override
    def on_message_begin(self) -> None:
        self._start_request_timer()  # a pipelined request can begin in the data that completed the previous one
        super().on_message_begin()

    @override
    def on_headers_complete(self) -> None:
        self._has_headers = True
        super().on_headers_complete()

    @override
    def on_message_complete(self) -> None:
        self._reset_request()
        if self in self._open_connections:
            self._open_connections[self] = self._open_connections.pop(self)
        super().on_message_complete()
        if self.cycle.response_complete:  # the response was sent early, and the rest of the body stopped the idle timer
            self._start_request_timer()

    def _start_request_timer(self) -> None:
        if self._timeout_handle is None:
            self._timeout_handle = self.loop.call_later(_REQUEST_TIMEOUT, self._abort_connection, "timeout")

    def _reset_request(self) -> None:
        if self._timeout_handle:
            self._timeout_handle.cancel()
        LimitedHttpProtocol._total_buffered_bytes -= self._buffered_bytes
        self._timeout_handle, self._buffered_bytes, self._has_headers = None, 0, False

    def _abort_connection(self, limit_name: str) -> None:
        metrics.DROPPED_CONNECTIONS.labels(limit_name).inc()
        self._open_connections.pop(self, None)
        self._reset_request()
        self.transport.abort()

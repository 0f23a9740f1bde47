"""`goesred-bot serve` and `goesred-bot worker`."""

import asyncio
import gc
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
import uvloop

from goesred_bot.jobs.service import Service
from goesred_bot.settings import Settings, SettingsError
from goesred_bot.telemetry.logs import configure_logging, log
from goesred_bot.web.app import create_app
from goesred_bot.web.connection_limits import LimitedHttpProtocol
from goesred_bot.web.setup.flow import SetupFlow


def run_server(settings: Settings, host: str, port: int, *, is_worker: bool) -> int:
    """Serve until SIGTERM or SIGINT, then drain the running jobs. Return the exit code."""
    configure_logging()
    # A database thread acquires the GIL many times per query, and waits for this interval each time.
    sys.setswitchinterval(0.0005)
    with _open_listener(host, port) as listener:
        return uvloop.run(_serve_until_signal(Service(settings), listener, is_worker))


async def _serve_until_signal(service: Service, listener: socket.socket, is_worker: bool) -> int:
    setup_flow = None if is_worker else SetupFlow(service)
    host, port = listener.getsockname()[:2]
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    server = _Server(
        uvicorn.Config(
            create_app(service, setup_flow),
            http=LimitedHttpProtocol,
            ws="none",
            log_config=None,
            access_log=False,  # the setup URL contains a token
            server_header=False,
            lifespan="off",
            timeout_keep_alive=75,  # longer than a proxy's, which would otherwise send on a closing connection
            timeout_graceful_shutdown=3,
        )
    )
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(signal_number, setattr, server, "should_exit", True)
    async with service.run_in_background() as main_task:
        main_task.add_done_callback(lambda _: setattr(server, "should_exit", True))
        if setup_flow:
            setup_flow.print_setup_url(url)
        gc.freeze()  # otherwise each full collection traverses the libraries' objects while webhooks wait
        log.info("listening", url=url, configured=service.credentials is not None)
        await server.serve([listener])
        log.info("draining")
    log.info("stopped")
    return 0 if main_task.cancelled() else 1


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # uvicorn's own handlers would raise the signal again before the jobs have drained


def _open_listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "the host is unknown"
        raise SettingsError(f"cannot listen on --host {host} --port {port}: {reason}") from None

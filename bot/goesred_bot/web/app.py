"""The routes of a server or worker process."""

from starlette.applications import Starlette
from starlette.routing import Route

from goesred_bot.jobs.service import Service
from goesred_bot.web.probes import Probes
from goesred_bot.web.setup.flow import SetupFlow
from goesred_bot.web.webhook import handle_webhook


def create_app(service: Service, setup_flow: SetupFlow | None) -> Starlette:
    """A worker has no `setup_flow`, and serves only the probes and the metrics."""
    probes = Probes(service)
    routes = [
        Route("/healthz", probes.get_liveness),
        Route("/readyz", probes.get_readiness),
        Route("/metrics", probes.get_metrics),
    ]
    if setup_flow:
        routes += [
            Route("/", probes.get_status_page),
            Route("/webhook", handle_webhook, methods=["POST"]),
            *setup_flow.routes,
        ]
    app = Starlette(routes=routes)
    app.state.service = service
    return app

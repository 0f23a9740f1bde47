"""The endpoints of the REST and GraphQL APIs, and the web pages of the manifest flow."""

from goesred_bot.sandbox.routes import (
    apps,
    checks,
    commits,
    deliveries,
    issue_comments,
    manifest,
    objects,
    pull_requests,
    repositories,
    reviews,
)
from goesred_bot.sandbox.routes.graphql import GRAPHQL_ENDPOINT

__all__ = ["ENDPOINTS", "GRAPHQL_ENDPOINT"]

_MODULES = (apps, checks, commits, deliveries, issue_comments, manifest, objects, pull_requests, repositories, reviews)
ENDPOINTS = [*module.ENDPOINTS for module in _MODULES]

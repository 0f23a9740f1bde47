"""A strict mock of GitHub over real git repositories, on a loopback port. The demo, tests and benchmarks use it.

    with Sandbox() as github:                  # on exit, raises SandboxError if a request had no route
        settings = github.get_environment()    # GOESRED_* variables; see also .url, .ghes_api_url, .app
        github.webhooks.set_target_urls("http://127.0.0.1:8000/webhook")    # until then, deliveries fail
        repository = github.install_app("acme").create_repository("shop", {"README.md": "hi"})
        pull = repository.open_pull_request({"evals/promptfooconfig.yaml": text})
        run = pull.wait_for_check()            # CheckRun: .conclusion, .title, .summary, .annotations, .actions
        pull.reviews, pull.comments, pull.issue_comments
        pull.apply_suggestions()

`Files` maps a path to text, bytes, `Symlink`, `Submodule`, or None to delete it. Any thread may call any method.
Webhooks are sent in the background. `github.requests` records every API request, `github.webhooks.deliveries` every
webhook. `github.options` has the limits and the unverified behaviours, and `github.faults` injects failures:

    github.faults.inject("POST .*/reviews", return_bad_gateway(after_write=True))
    github.faults.inject("/git/trees/", run_before_response(lambda: pull.push(files)))

Each layer imports only those after it: server, gateway, routes, api, webhooks, serializers, state, common.
In a test, `assert_conforms` of tests/support/github_spec.py validates the traffic against GitHub's published schemas.
"""

from goesred_bot.sandbox.api.faults import (
    delay_response,
    return_bad_gateway,
    return_content_rate_limit,
    return_error,
    return_primary_rate_limit,
    return_secondary_rate_limit,
    run_before_response,
)
from goesred_bot.sandbox.common import SandboxError, wait_until
from goesred_bot.sandbox.server import Sandbox
from goesred_bot.sandbox.state.app import App
from goesred_bot.sandbox.state.git import Files, Submodule, Symlink
from goesred_bot.sandbox.state.installation import Installation
from goesred_bot.sandbox.state.merge_queue import MergeGroup
from goesred_bot.sandbox.state.options import Options
from goesred_bot.sandbox.state.pull_request import PullRequest
from goesred_bot.sandbox.state.records import CheckRun, Comment, Review, ReviewComment
from goesred_bot.sandbox.state.repository import Repository

__all__ = [
    "App",
    "CheckRun",
    "Comment",
    "Files",
    "Installation",
    "MergeGroup",
    "Options",
    "PullRequest",
    "Repository",
    "Review",
    "ReviewComment",
    "Sandbox",
    "SandboxError",
    "Submodule",
    "Symlink",
    "delay_response",
    "return_bad_gateway",
    "return_content_rate_limit",
    "return_error",
    "return_primary_rate_limit",
    "return_secondary_rate_limit",
    "run_before_response",
    "wait_until",
]

"""Check runs and check suites."""

import zlib

from goesred_bot.sandbox.common import Json
from goesred_bot.sandbox.serializers.accounts import PLACEHOLDER_TIMESTAMP, serialize_app
from goesred_bot.sandbox.serializers.commits import serialize_simple_commit
from goesred_bot.sandbox.serializers.repositories import get_api_url, get_html_url
from goesred_bot.sandbox.state.records import CheckRun
from goesred_bot.sandbox.state.repository import Repository

_RUN_ATTRIBUTES = ("id", "name", "head_sha", "status", "conclusion", "external_id", "started_at", "completed_at")


def serialize_check_suite(repository: Repository, sha: str) -> Json:
    suite = _serialize_simple_check_suite(repository, sha)
    return suite | {
        "latest_check_runs_count": len({run.name for run in repository.get_check_runs(sha)}),
        "check_runs_url": f"{suite['url']}/check-runs",
        "head_commit": serialize_simple_commit(repository, sha),
    }


def serialize_check_run(repository: Repository, run: CheckRun) -> Json:
    """GitHub never returns `run.actions`."""
    url, html_url = f"{get_api_url(repository)}/check-runs/{run.id}", f"{get_html_url(repository)}/runs/{run.id}"
    suite = _serialize_simple_check_suite(repository, run.head_sha)
    return {
        **{name: getattr(run, name) for name in _RUN_ATTRIBUTES},
        "node_id": f"CR_{run.id}",
        "url": url,
        "html_url": html_url,
        "details_url": run.details_url or html_url,
        "output": {
            **{name: getattr(run, name) or None for name in ("title", "summary", "text")},
            "annotations_count": len(run.annotations),
            "annotations_url": f"{url}/annotations",
        },
        "check_suite": suite,
        "app": suite["app"] | {"id": run.app_id},
        "pull_requests": suite["pull_requests"],
    }


def _serialize_simple_check_suite(repository: Repository, sha: str) -> Json:
    all_pulls, url = list(repository.pull_requests.values()), get_api_url(repository)
    pulls = [pull for pull in all_pulls if pull.head_sha == sha and pull.state == "open" and not pull.fork]
    runs, suite_id = repository.get_check_runs(sha), zlib.crc32(sha.encode())
    repository_fields = {"id": repository.id, "name": repository.name, "url": url}
    return {
        "id": suite_id,
        "node_id": f"CS_{suite_id}",
        "url": f"{url}/check-suites/{suite_id}",
        "head_sha": sha,
        "head_branch": pulls[0].head_ref if pulls else None,
        "status": runs[-1].status if runs else "queued",
        "conclusion": runs[-1].conclusion if runs else None,
        "before": None,
        "after": sha,
        "app": serialize_app(repository.github),
        "created_at": PLACEHOLDER_TIMESTAMP,
        "updated_at": PLACEHOLDER_TIMESTAMP,
        "pull_requests": [
            {
                "id": pull.id,
                "number": pull.number,
                "url": f"{url}/pulls/{pull.number}",
                "head": {"ref": pull.head_ref, "sha": pull.head_sha, "repo": repository_fields},
                "base": {"ref": pull.base_ref, "sha": pull.base_sha, "repo": repository_fields},
            }
            for pull in pulls
        ],
    }

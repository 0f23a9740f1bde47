"""Maps webhook events to jobs."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from goesred_bot.github.pull_request import PullRequest
from goesred_bot.publish.check_runs import ACCEPT_IDENTIFIER
from goesred_bot.publish.external_id import CheckRunExternalId
from goesred_bot.store.job import ButtonPress, Job

# Other events are ignored. Handling those that the app's own check runs cause would loop.
_HANDLED_ACTIONS = {
    "pull_request": {"opened", "synchronize", "reopened", "ready_for_review", "edited", "stacked", "closed"},
    "merge_group": {"checks_requested"},
    "check_run": {"rerequested", "requested_action"},
    "check_suite": {"rerequested"},
    "installation": {"created", "unsuspend", "new_permissions_accepted", "deleted", "suspend"},
    "installation_repositories": {"added", "removed"},
}
_INSTALLATION_SWEEP_QUOTA_SHARE = 0.5  # more than a periodic sweep's: the open pull requests have no checks yet


def is_handled_event(event: str, action: str | None) -> bool:
    return action in _HANDLED_ACTIONS.get(event, ())


def create_job_for_event(event: str, delivery_id: str, payload: Mapping[str, Any]) -> Job | None:
    """Raise KeyError or TypeError if `payload` lacks a field of its event."""
    action = payload.get("action")
    if not is_handled_event(event, action):
        return None
    create_job = partial(Job, delivery_id=delivery_id, installation_id=int(payload["installation"]["id"]))
    if event.startswith("installation"):
        if action in ("deleted", "suspend", "removed"):
            removed_ids = [int(repository["id"]) for repository in payload.get("repositories_removed", ())]
            return create_job("forget", removed_repository_ids=removed_ids)
        return create_job("sweep", quota_share=_INSTALLATION_SWEEP_QUOTA_SHARE)

    repository = payload["repository"]
    create_job = partial(
        create_job,
        repository_id=repository["id"],
        repository_name=repository["full_name"],
        repository_url=repository["html_url"],
    )
    if event == "merge_group":
        group = payload["merge_group"]
        base_ref = group["base_ref"].removeprefix("refs/heads/")
        pull = PullRequest(0, group["head_sha"], group["base_sha"], base_ref, "", queue_ref=group["head_ref"])
        return create_job("review", pull=pull, may_comment=False)
    if action == "requested_action":
        run, sender = payload["check_run"], payload["sender"]
        external_id = CheckRunExternalId.parse(run["external_id"], run["head_sha"])
        is_accept = payload.get("requested_action", {}).get("identifier") == ACCEPT_IDENTIFIER
        if not (is_accept and external_id) or external_id.pull.is_merge_group:
            return None
        press = ButtonPress(run["head_sha"], external_id.offer_id, sender["id"], sender["login"])
        return create_job("accept", pull=external_id.pull, press=press)
    if event != "pull_request":
        return create_job("recheck", commit_sha=payload[event]["head_sha"])
    if action == "edited" and "base" not in payload.get("changes", {}):
        return None
    pull = PullRequest.from_json(payload["pull_request"])
    if action == "closed":
        return create_job("recheck", commit_sha=pull.head_sha, pull=pull, may_comment=False)
    return create_job("review", pull=pull, previous_head_sha=payload.get("before", ""))

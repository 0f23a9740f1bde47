"""Webhook payloads."""

from goesred_bot.sandbox.common import Json
from goesred_bot.sandbox.serializers.accounts import serialize_installation, serialize_user
from goesred_bot.sandbox.serializers.checks import serialize_check_run, serialize_check_suite
from goesred_bot.sandbox.serializers.pull_requests import (
    serialize_merge_group,
    serialize_pull_request,
    serialize_stack_field,
)
from goesred_bot.sandbox.serializers.repositories import serialize_repository, serialize_repository_summary
from goesred_bot.sandbox.state.base import BaseGitHub


def serialize_event(github: BaseGitHub, fields: Json) -> Json:
    """Replace each state object in `fields` with its JSON."""
    payload = dict(fields)
    for key, value in fields.items():
        match key:
            case "sender":
                payload[key] = serialize_user(github, value)
            case "installation":
                payload[key] = serialize_installation(value)
            case "repository":
                payload[key] = serialize_repository(value)
                payload["installation"] = {"id": value.installation.id, "node_id": f"I_{value.installation.id}"}
            case "repositories" | "repositories_added" | "repositories_removed":
                payload[key] = [serialize_repository_summary(repository) for repository in value]
            case "pull_request":
                payload[key] = serialize_pull_request(value)
                if fields["action"] == "stacked":
                    payload |= serialize_stack_field(value)
            case "merge_group":
                payload[key] = serialize_merge_group(value)
            case "check_run":
                payload[key] = serialize_check_run(fields["repository"], value)
            case "check_suite":
                payload[key] = serialize_check_suite(fields["repository"], value)
    return payload

"""Determines which pull requests a merge group contains."""

import re

from goesred_bot.github.errors import GitHubError
from goesred_bot.github.pull_request import PullRequest
from goesred_bot.github.repository import Repository

# GitHub builds at most 100 groups at a time, so one page contains every entry that can have a commit.
_QUERY = """query($owner: String!, $name: String!, $branch: String!) {
  repository(owner: $owner, name: $name) { mergeQueue(branch: $branch) {
    entries(first: 100) { nodes { position pullRequest { number } headCommit { oid } } }
  } }
}"""
_QUEUE_REF_PATTERN = re.compile(r"/pr-(\d+)-[0-9a-f]+$")


async def list_group_pull_numbers(repository: Repository, group: PullRequest) -> list[int]:
    """Return the group's own pull request and those ahead of it. If the queue cannot be read, return only its own."""
    match = _QUEUE_REF_PATTERN.search(group.queue_ref)
    own_numbers = [int(match[1])] if match else []
    try:
        data = await repository.query_graphql(_QUERY, branch=group.base_ref)
    except GitHubError as error:
        if error.is_transient:
            raise
        return own_numbers
    queue = data.get("mergeQueue") or {}
    entries = [entry for entry in (queue.get("entries") or {}).get("nodes") or () if entry and entry["pullRequest"]]
    numbers = []
    for entry in sorted(entries, key=lambda entry: entry["position"]):
        numbers.append(entry["pullRequest"]["number"])
        if numbers[-1] in own_numbers or (entry["headCommit"] or {}).get("oid") == group.head_sha:
            return numbers
    return own_numbers

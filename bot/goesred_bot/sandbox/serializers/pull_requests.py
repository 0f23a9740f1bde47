"""Pull requests, stacks and merge groups."""

from goesred_bot.sandbox.common import Json, format_timestamp
from goesred_bot.sandbox.serializers.accounts import serialize_user
from goesred_bot.sandbox.serializers.commits import serialize_simple_commit
from goesred_bot.sandbox.serializers.repositories import get_api_url, get_html_url, serialize_repository
from goesred_bot.sandbox.state.merge_queue import MergeGroup
from goesred_bot.sandbox.state.pull_request import PullRequest

_NULL_FIELDS = ("body", "assignee", "milestone", "auto_merge", "active_lock_reason", "merge_commit_sha", "mergeable")


def serialize_pull_request(pull: PullRequest) -> Json:
    repository, github, changes = pull.repository, pull.repository.github, pull.get_changes()
    repository_url = get_api_url(repository)
    url, html_url = f"{repository_url}/pulls/{pull.number}", f"{get_html_url(repository)}/pull/{pull.number}"
    links = {
        "issue": f"{repository_url}/issues/{pull.number}",
        "comments": f"{repository_url}/issues/{pull.number}/comments",
        "review_comments": f"{url}/comments",
        "review_comment": f"{repository_url}/pulls/comments{{/number}}",
        "commits": f"{url}/commits",
        "statuses": f"{repository_url}/statuses/{pull.head_sha}",
        "html": html_url,
    }
    base_repository = serialize_repository(repository)
    head_repository = serialize_repository(repository, pull.author) if pull.fork else base_repository
    head = _serialize_branch(head_repository, pull.head_ref, pull.head_sha)
    if pull.fork and github.options.null_fork_repository:
        head["repo"] = None
    closed_at = format_timestamp(pull.close_time) if pull.close_time else None
    return {
        **{f"{name}_url": link for name, link in links.items()},
        **dict.fromkeys(_NULL_FIELDS),
        **{name: [] for name in ("assignees", "requested_reviewers", "requested_teams", "labels")},
        **serialize_stack_field(pull),
        "_links": {name: {"href": link} for name, link in {**links, "self": url}.items()},
        "url": url,
        "diff_url": f"{html_url}.diff",
        "patch_url": f"{html_url}.patch",
        "id": pull.id,
        "node_id": f"PR_{pull.id}",
        "number": pull.number,
        "title": pull.title,
        "state": pull.state,
        "draft": pull.draft,
        "locked": pull.locked,
        "merged": bool(pull.merged_by),
        "merged_by": serialize_user(github, pull.merged_by) if pull.merged_by else None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
        "user": None if github.options.null_pull_author else serialize_user(github, pull.author),
        "author_association": "NONE" if pull.fork else "MEMBER",
        "created_at": format_timestamp(pull.creation_time),
        "updated_at": format_timestamp(pull.update_time),
        "closed_at": closed_at,
        "merged_at": closed_at if pull.merged_by else None,
        "base": _serialize_branch(base_repository, pull.base_ref, pull.base_sha),
        "head": head,
        "comments": len(pull.issue_comments),
        "review_comments": len(pull.comments),
        "commits": len(repository.history.get_commits_between(pull.base_sha, pull.head_sha)),
        "changed_files": len(changes),
        "additions": sum(change.addition_count for change in changes),
        "deletions": sum(change.deletion_count for change in changes),
    }


def serialize_stack_field(pull: PullRequest) -> Json:
    """Return `{"stack": ...}`, or an empty mapping if `pull` is in no stack."""
    if (stack := pull.stack) is None:
        return {}
    return {
        "stack": {
            "id": stack.id,
            "number": stack.id,
            "base": {"ref": stack.base_ref, "sha": pull.repository.branches[stack.base_ref]},
            "size": len(stack.pull_numbers),
            "position": stack.pull_numbers.index(pull.number) + 1,
        }
    }


def serialize_merge_group(group: MergeGroup) -> Json:
    pull = group.pull_request
    return {
        "head_sha": group.head_sha,
        "head_ref": f"refs/heads/gh-readonly-queue/{pull.base_ref}/pr-{pull.number}-{group.base_sha}",
        "base_sha": group.base_sha,
        "base_ref": f"refs/heads/{pull.base_ref}",
        "head_commit": serialize_simple_commit(pull.repository, group.head_sha),
    }


def _serialize_branch(repository: Json, ref: str, sha: str) -> Json:
    owner = repository["owner"]
    return {"label": f"{owner['login']}:{ref}", "ref": ref, "sha": sha, "user": owner, "repo": repository}

"""Repositories. Most fields are placeholders that GitHub's schema requires."""

from goesred_bot.sandbox.common import Json, format_timestamp
from goesred_bot.sandbox.serializers.accounts import PLACEHOLDER_TIMESTAMP, serialize_organization
from goesred_bot.sandbox.state.base_repository import BaseRepository

_LINKS = """archive assignees blobs branches clone collaborators comments commits compare contents contributors
    deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys
    labels languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription
    svn tags teams trees"""
_COUNTS = "forks forks_count open_issues open_issues_count stargazers_count watchers watchers_count"
_FLAGS = "disabled has_discussions has_downloads has_issues has_pages has_projects has_wiki is_template"
_PLACEHOLDER_FIELDS = {
    **dict.fromkeys(_COUNTS.split(), 0),
    **dict.fromkeys(_FLAGS.split(), False),
    **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
    **dict.fromkeys(["created_at", "updated_at"], PLACEHOLDER_TIMESTAMP),
}
_FORK_ID_OFFSET = 10**9


def get_api_url(repository: BaseRepository) -> str:
    return f"{repository.github.url}/repos/{repository.full_name}"


def get_html_url(repository: BaseRepository) -> str:
    return f"{repository.github.url}/{repository.full_name}"


def serialize_repository(repository: BaseRepository, fork_owner: str | None = None) -> Json:
    """With `fork_owner`, serialize that account's fork of `repository`."""
    github, owner = repository.github, fork_owner or repository.installation.login
    repository_id = repository.id + (_FORK_ID_OFFSET if fork_owner else 0)
    full_name = f"{owner}/{repository.name}"
    return {
        **{f"{link}_url": f"{github.url}/repos/{full_name}/{link}" for link in _LINKS.split()},
        **_PLACEHOLDER_FIELDS,
        "id": repository_id,
        "node_id": f"R_{repository_id}",
        "name": repository.name,
        "full_name": full_name,
        "owner": serialize_organization(github, owner),
        "url": f"{github.url}/repos/{full_name}",
        "html_url": f"{github.url}/{full_name}",
        "fork": bool(fork_owner),
        "private": repository.private,
        "visibility": "private" if repository.private else "public",
        "archived": repository.archived,
        "default_branch": repository.default_branch,
        "pushed_at": format_timestamp(repository.push_time),
        "size": int(bool(repository.branches)),
        "topics": [],
    }


def serialize_repository_summary(repository: BaseRepository) -> Json:
    fields = serialize_repository(repository)
    return {key: fields[key] for key in ("id", "node_id", "name", "full_name", "private")}

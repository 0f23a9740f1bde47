"""Resolvers for schema.graphql. An object is a dict; graphql-core calls a callable value with `info` and arguments."""

import codecs

from goesred_bot.sandbox.common import Json, format_timestamp
from goesred_bot.sandbox.state.app import has_permission
from goesred_bot.sandbox.state.git import TreeEntry
from goesred_bot.sandbox.state.installation import Token
from goesred_bot.sandbox.state.merge_queue import MergeGroup
from goesred_bot.sandbox.state.options import Options
from goesred_bot.sandbox.state.repository import Repository

_MAX_PAGE_SIZE = 100
_BINARY_DETECTION_BYTES = 8000


class FieldError(Exception):
    """Makes one field null and adds an entry to `errors`."""

    def __init__(self, error_type: str, message: str) -> None:
        super().__init__(message)
        self.error_type = error_type


class Resolvers:
    def __init__(self, options: Options, token: Token) -> None:
        self._options = options
        self._token = token
        self._object_count = 0

    def resolve_query(self) -> Json:
        quota, limit = self._token.installation.quota, self._options.graphql_points_per_hour
        remaining, reset_at = limit - quota.used["graphql"], format_timestamp(quota.reset_time)
        return {
            "rateLimit": {"cost": 1, "limit": limit, "remaining": remaining, "resetAt": reset_at},
            "repository": lambda _, owner, name: self._resolve_repository(f"{owner}/{name}"),
        }

    def _resolve_repository(self, full_name: str) -> Json:
        repository = self._token.find_repository(full_name)
        if repository is None:
            raise FieldError("NOT_FOUND", f"Could not resolve to a Repository with the name '{full_name}'.")
        return {
            "databaseId": repository.id,
            "nameWithOwner": repository.full_name,
            "defaultBranchRef": lambda _: self._resolve_ref(repository, repository.default_branch),
            "ref": lambda _, qualifiedName: self._resolve_ref(repository, qualifiedName),
            "object": lambda _, oid="", expression="": self._resolve_expression(repository, oid or expression),
            "mergeQueue": lambda _, branch=None: self._resolve_merge_queue(repository, branch),
        }

    def _resolve_ref(self, repository: Repository, qualified_name: str) -> Json | None:
        name = qualified_name.removeprefix("refs/heads/")
        sha = repository.branches.get(name)
        return {"name": name, "target": self._resolve_object(repository, sha)} if sha else None

    def _resolve_expression(self, repository: Repository, expression: str) -> Json | None:
        self._object_count += 1
        if self._options.graphql_objects is not None and self._object_count > self._options.graphql_objects:
            raise FieldError("RESOURCE_LIMITS_EXCEEDED", "Resource limits for this query exceeded.")
        ref, separator, path = expression.partition(":")
        if repository.is_commit_delayed(ref):
            return None
        sha = repository.resolve_ref(ref)
        if not separator:
            return self._resolve_object(repository, sha or ref)
        entry = repository.git.find_entry(sha, path) if sha else None
        return self._resolve_object(repository, entry.oid) if entry else None

    def _resolve_object(self, repository: Repository, oid: str) -> Json | None:
        self._require_permission("contents")
        git = repository.git
        git_object = git.find_object(oid)
        if git_object is None:
            return None

        def resolve_file(_: object, path: str) -> Json:
            if entry := git.find_entry(oid, path):
                return self._resolve_entry(repository, path.rpartition("/")[2], entry)
            raise FieldError("NOT_FOUND", f"Could not resolve file for path '{path}'.")

        def resolve_entries(_: object) -> list[Json]:
            return [self._resolve_entry(repository, name, entry) for name, entry in git.read_tree(oid).items()]

        fields: Json = {"__typename": git_object.type.title(), "oid": oid}
        if git_object.type == "blob":
            return fields | self._resolve_blob(git_object.data)
        if git_object.type == "tree":
            return fields | {"entries": resolve_entries}
        return fields | {"tree": self._resolve_object(repository, git.get_tree_oid(oid)), "file": resolve_file}

    def _resolve_entry(self, repository: Repository, name: str, entry: TreeEntry) -> Json:
        fields = {"name": name, "oid": entry.oid, "type": entry.type, "mode": int(entry.mode, 8)}
        return fields | {"object": lambda _: self._resolve_object(repository, entry.oid)}

    def _resolve_blob(self, data: bytes) -> Json:
        options = self._options
        prefix = data[: options.graphql_text_bytes]
        text = prefix.removeprefix(codecs.BOM_UTF8 * options.graphql_strips_bom).decode(errors="replace")
        has_null_byte = b"\0" in data[:_BINARY_DETECTION_BYTES]
        is_binary = has_null_byte or ("\ufffd" in text and not options.graphql_replaces_bad_utf8)
        return {
            "byteSize": len(data),
            "isBinary": is_binary,
            "isTruncated": len(prefix) < len(data),
            "text": None if is_binary else text,
        }

    def _resolve_merge_queue(self, repository: Repository, branch: str | None) -> Json | None:
        if self._options.merge_queue_requires_permission:
            self._require_permission("merge_queues")
        queue = repository.merge_queues.get(branch or repository.default_branch)
        if queue is None:
            return None

        def resolve_entries(_: object, first: int | None = None, after: str | None = None) -> Json:
            if first is None or first > _MAX_PAGE_SIZE:
                raise FieldError("MISSING_PAGINATION_BOUNDARIES", f"`first` must be between 1 and {_MAX_PAGE_SIZE}.")
            groups, start = list(queue.groups), int(after or 0)
            page = list(enumerate(groups, 1))[start : start + first]
            return {
                "nodes": [self._resolve_queue_entry(repository, position, group) for position, group in page],
                "pageInfo": {"endCursor": str(start + len(page)), "hasNextPage": start + first < len(groups)},
                "totalCount": len(groups),
            }

        return {"entries": resolve_entries}

    def _resolve_queue_entry(self, repository: Repository, position: int, group: MergeGroup) -> Json:
        pull = group.pull_request
        refs = {"baseRefName": pull.base_ref, "baseRefOid": pull.base_sha, "headRefOid": pull.head_sha}
        return {
            "position": position,
            "pullRequest": {"number": pull.number, **refs},
            "baseCommit": lambda _: self._resolve_object(repository, group.base_sha),
            "headCommit": lambda _: self._resolve_object(repository, group.head_sha),
        }

    def _require_permission(self, name: str) -> None:
        if not has_permission(self._token.permissions, name, "read"):
            raise FieldError("FORBIDDEN", "Resource not accessible by integration")

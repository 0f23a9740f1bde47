"""GitHub's limits, and a flag for each behaviour that is unverified or varies. Defaults are the likelier behaviour."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Options:
    # Size limits
    tree_entries: int = 100_000
    directory_entries: int = 100_000  # of a non-recursive tree listing
    tree_bytes: int = 7_000_000
    compare_files: int = 300
    pull_files: int = 3000
    page_size: int = 100
    graphql_text_bytes: int = 512_000
    graphql_objects: int | None = None  # a query that exceeds it gets partial data and an error
    comment_bytes: int = 65_536

    # Rate limits, per installation. None disables a limit.
    requests_per_hour: int = 5000
    graphql_points_per_hour: int = 5000
    concurrent_requests: int = 100
    content_per_minute: int | None = None  # GitHub allows 80
    content_per_hour: int | None = None  # GitHub allows 500
    content_limit_has_retry_after: bool = True
    checks_count_as_content: bool = False
    delivery_requests_per_hour: int | None = None  # per app, for /app/hook/deliveries only

    # Tokens
    token_seconds: float = 3600
    fresh_token_failures: int = 0  # number of requests that fail with each new token
    fresh_token_status: int = 401  # or 403

    # Webhooks
    form_webhooks: bool = False
    echo_check_events: bool = False  # send check_run.created and similar events, which an app must ignore
    null_fork_repository: bool = False
    null_pull_author: bool = False

    # Reads
    paths_without_patch: set[str] = field(default_factory=set)
    empty_patch_on_rename: bool = False
    hunk_count_of_one: bool = False  # "@@ -1,1 +1,1 @@"
    compare_without_files: bool = False
    compare_not_available: bool = False  # on page 1, which contains the diff
    trees_by_commit: bool = True
    base64_line_breaks: bool = True
    graphql_strips_bom: bool = False
    graphql_replaces_bad_utf8: bool = True  # otherwise the blob is reported as binary
    merge_queue_requires_permission: bool = True  # `merge_queues: read`, for GraphQL's Repository.mergeQueue
    non_collaborator_not_found: bool = False  # 404 instead of the permission "none"

    # Writes
    update_clears_actions: bool = False  # a PATCH without `actions` removes the check run's buttons
    review_of_dropped_commit: bool = False  # a commit that a force push removed can be reviewed
    reusable_manifest_code: bool = False
    manifest_without_secret: bool = False

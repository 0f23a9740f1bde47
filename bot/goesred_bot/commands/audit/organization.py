"""Audits the repositories of an installation concurrently, within its rate limit."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, aclosing
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from goesred_bot.commands.audit.cache import CacheEntry
from goesred_bot.commands.audit.progress import ProgressBar
from goesred_bot.commands.audit.repository import RepositorySummary, summarize_repository
from goesred_bot.commands.audit.result import AuditResult
from goesred_bot.concurrency import gather_results
from goesred_bot.github.errors import GitHubError, RateLimitError
from goesred_bot.github.installation import InstallationClient
from goesred_bot.github.object_cache import ObjectCache
from goesred_bot.github.policies import PolicyFetcher, PolicyFile, PolicyFiles, fetch_branch_policy
from goesred_bot.github.repository import Repository
from goesred_bot.workers.pool import AnalysisError, WorkerPool
from goesred_bot.workers.requests import DataSource

_MAX_CONCURRENT_REPOSITORIES = 6
_RESERVED_QUOTA_FRACTION = 0.2  # a running server shares the quota, and needs this part for its checks
_PUSH_TIME_RESOLUTION = 2  # seconds; a second push this soon after the first may leave `pushed_at` unchanged


class OrganizationAudit:
    """`cache_entries` is updated as repositories are read, so that an interrupted audit keeps its progress."""

    def __init__(
        self,
        installation: InstallationClient,
        max_process_count: int,
        progress: ProgressBar,
        cache_entries: dict[int, CacheEntry],
    ) -> None:
        self._installation, self._max_process_count = installation, max_process_count
        self._progress, self._cache_entries = progress, cache_entries
        self._objects, self._policies = ObjectCache(), PolicyFetcher()
        self._semaphore = asyncio.Semaphore(_MAX_CONCURRENT_REPOSITORIES)
        self._exit_stack = AsyncExitStack()

    async def audit_repositories(self, account: str) -> AuditResult:
        start_time = int(time.time())
        items = await self._retry_on_rate_limit(
            lambda: self._installation.list_items("/installation/repositories", "repositories")
        )
        organization_file = await self._retry_on_rate_limit(
            lambda: self._policies.get_organization_file(self._installation, account)
        )
        active_items = [item for item in items if not item["archived"]]
        for repository_id in self._cache_entries.keys() - {item["id"] for item in active_items}:
            del self._cache_entries[repository_id]
        self._progress.set_total(len(active_items))
        async with self._exit_stack:
            summaries = await gather_results(
                *(self._audit_repository(item, organization_file) for item in active_items)
            )
        return AuditResult(account, start_time, summaries, len(items) - len(active_items))

    @cached_property
    def _pool(self) -> WorkerPool:
        """Started on first use, since an audit of unchanged repositories needs no process."""
        pool = WorkerPool(self._max_process_count)
        self._exit_stack.push_async_exit(aclosing(pool))
        return pool

    async def _audit_repository(
        self, data: Mapping[str, Any], organization_file: PolicyFile | None
    ) -> RepositorySummary:
        async with self._semaphore:
            try:
                summary = await self._retry_on_rate_limit(partial(self._get_summary, data, organization_file))
            except (GitHubError, AnalysisError, ValueError) as error:
                summary = RepositorySummary(data["full_name"], error=str(error))
        self._progress.increment_count()
        return summary

    async def _get_summary(self, data: Mapping[str, Any], organization_file: PolicyFile | None) -> RepositorySummary:
        repository = Repository(self._installation, data["id"], data["full_name"])
        branch, pushed_at = data["default_branch"], data["pushed_at"]
        inputs = repository.full_name, branch, PolicyFiles(organization_file, None).compute_id()
        cached = self._cache_entries.get(repository.id)
        if cached and (cached.inputs != inputs or cached.summary.has_refused_suite):
            cached = None
        if cached and pushed_at and cached.pushed_at == pushed_at:
            return cached.summary
        is_settled = pushed_at and datetime.fromisoformat(pushed_at).timestamp() + _PUSH_TIME_RESOLUTION < time.time()
        try:
            commit_sha = await repository.fetch_branch_sha(branch)
        except GitHubError as error:
            if error.status != 409:  # the repository has no commit
                raise
            summary = RepositorySummary(repository.full_name)
        else:
            if cached and cached.summary.commit_sha == commit_sha:
                summary = cached.summary
            else:
                summary = await self._analyze_commit(repository, branch, commit_sha, organization_file)
        self._cache_entries[repository.id] = CacheEntry(inputs, pushed_at if is_settled else None, summary)
        return summary

    async def _analyze_commit(
        self, repository: Repository, branch: str, commit_sha: str, organization_file: PolicyFile | None
    ) -> RepositorySummary:
        quota = self._installation.quota
        if quota.remaining < _RESERVED_QUOTA_FRACTION * quota.limit:
            raise RateLimitError(max(quota.reset_time - time.time(), 0) + 1)
        pool, source = self._pool, DataSource(repository, self._objects, self._policies)
        tree = await self._objects.get_serialized_tree(repository, commit_sha)
        policy_files = PolicyFiles(organization_file, await fetch_branch_policy(repository, branch))
        return await pool.run_task(source, summarize_repository, repository.full_name, commit_sha, tree, policy_files)

    async def _retry_on_rate_limit[T](self, operation: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await operation()
            except RateLimitError as error:
                self._progress.report_rate_limit(error.retry_after)
                await asyncio.sleep(error.retry_after)

"""Writes the history. Methods raise DatabaseError if the database fails."""

import time
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from goesred_bot.github.pull_request import PullRequest
from goesred_bot.store.database import Database
from goesred_bot.store.history.findings import FindingRow, apply_pull_state, apply_review, get_pull_outcome
from goesred_bot.store.history.schema import AUDITS, FINDINGS, PULL_REQUESTS, REPOSITORIES, REVIEWS, AuditTotals
from goesred_bot.store.job import Job
lazy from goesred_bot.plan.review_record import ReviewRecord

_RESULTS = ("passed", "would-block", "blocked")  # ascending


class HistoryRecorder:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def record_review(
        self, job: Job, pull: PullRequest, policy_id: str, conclusion: str, review: ReviewRecord | None
    ) -> None:
        """`review` is None if it could not finish. A repeated attempt of `job` replaces the earlier record."""

        def write_rows(connection: sa.Connection) -> None:
            now, key = int(time.time()), _create_key(job, pull)
            new_findings = [item for item in review.findings if item.state != "ignored"] if review else []
            review_row = key | {
                "job_key": job.key,
                "head_sha": pull.head_sha,
                "reviewed_at": now,
                "conclusion": conclusion,
                "is_finished": review is not None,
                "findings": "\n".join(f"{item.rule} {item.severity} {item.fingerprint}" for item in new_findings),
            }
            stored = self._lock_pull_request(connection, job, pull)
            self._upsert_row(connection, REVIEWS, review_row)
            changes = {"first_reviewed_at": stored.first_reviewed_at or now}
            if pull.updated_at > stored.state_version and stored.state != "merged":
                changes |= {"state": "open", "state_version": pull.updated_at}
            if review:
                is_failing = any(item.is_blocking and item.state == "open" for item in new_findings)
                result = "passed" if not is_failing else "blocked" if conclusion == "failure" else "would-block"
                changes |= {"head_sha": pull.head_sha, "policy_id": policy_id, "edits_policy": review.edits_policy}
                changes["result"] = max(result, stored.result, key=_RESULTS.index)
            is_same_head = stored.head_sha == pull.head_sha
            _update_pull_request(
                connection,
                key,
                {"state": stored.state} | changes,
                lambda rows: apply_review(rows, review, is_same_head=is_same_head) if review else rows,
            )

        await self._database.run_transaction(write_rows)

    async def record_closing(self, job: Job, pull: PullRequest) -> bool:
        """Return whether the pull request may edit the policy file: it does, or its last head was not reviewed."""

        def write_rows(connection: sa.Connection) -> bool:
            stored = self._lock_pull_request(connection, job, pull)
            if pull.is_merged or (pull.updated_at >= stored.state_version and stored.state != "merged"):
                changes = {"state": "merged" if pull.is_merged else "closed", "state_version": pull.updated_at}
                _update_pull_request(connection, _create_key(job, pull), changes, lambda rows: rows)
            return bool(stored.edits_policy or stored.head_sha != pull.head_sha)

        return await self._database.run_transaction(write_rows)

    async def record_audit(self, totals: AuditTotals) -> None:
        await self._database.run_transaction(lambda connection: self._upsert_row(connection, AUDITS, totals._asdict()))

    async def list_unresolved_pulls(self) -> dict[int, dict[int, str]]:
        """Return the policy id of each open pull request that has open findings, by repository id and number."""
        pulls, findings = PULL_REQUESTS.c, FINDINGS.c
        is_same_pull = findings.repository_id == pulls.repository_id, findings.pull_number == pulls.pull_number
        query = sa.select(pulls.repository_id, pulls.pull_number, pulls.policy_id).where(
            pulls.state == "open", sa.exists().where(*is_same_pull, findings.outcome == "open")
        )
        policy_ids: dict[int, dict[int, str]] = {}
        for repository_id, number, policy_id in await self._database.run_transaction(lambda c: c.execute(query).all()):
            policy_ids.setdefault(repository_id, {})[number] = policy_id
        return policy_ids

    async def delete_expired_records(self, retention_days: float) -> None:
        cutoff = time.time() - retention_days * 86400
        expired_pulls = sa.select(*PULL_REQUESTS.primary_key).where(PULL_REQUESTS.c.updated_at < cutoff)
        statements = (
            REVIEWS.delete().where(REVIEWS.c.reviewed_at < cutoff),
            FINDINGS.delete().where(sa.tuple_(FINDINGS.c.repository_id, FINDINGS.c.pull_number).in_(expired_pulls)),
            PULL_REQUESTS.delete().where(PULL_REQUESTS.c.updated_at < cutoff),
            REPOSITORIES.delete().where(~sa.exists().where(PULL_REQUESTS.c.repository_id == REPOSITORIES.c.id)),
            AUDITS.delete().where(AUDITS.c.audited_at < cutoff),
        )
        await self._database.run_transaction(lambda connection: list(map(connection.execute, statements)))

    def _lock_pull_request(self, connection: sa.Connection, job: Job, pull: PullRequest) -> Any:
        """Return its row, which is created if needed and stays locked until the transaction ends."""
        repository = {"id": job.repository_id, "full_name": job.repository_name, "url": job.repository_url}
        self._upsert_row(connection, REPOSITORIES, repository)
        changes = {"updated_at": int(time.time())}
        defaults = {"state": "open", "state_version": "", "result": "passed"}
        insert = self._database.build_insert(PULL_REQUESTS).values(_create_key(job, pull) | defaults | changes)
        upsert = insert.on_conflict_do_update(index_elements=list(PULL_REQUESTS.primary_key), set_=changes)
        return connection.execute(upsert.returning(PULL_REQUESTS)).one()

    def _upsert_row(self, connection: sa.Connection, table: sa.Table, row: dict[str, Any]) -> None:
        insert = self._database.build_insert(table).values(row)
        connection.execute(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=row))


def _create_key(job: Job, pull: PullRequest) -> dict[str, Any]:
    return {"repository_id": job.repository_id, "pull_number": pull.number}


def _update_pull_request(
    connection: sa.Connection,
    key: dict[str, Any],
    changes: dict[str, Any],
    update_findings: Callable[[list[FindingRow]], list[FindingRow]],
) -> None:
    query = sa.select(*(FINDINGS.c[name] for name in FindingRow._fields)).filter_by(**key)
    old_rows = [FindingRow(*row) for row in connection.execute(query)]
    new_rows = apply_pull_state(update_findings(old_rows), changes["state"])
    if set(new_rows) != set(old_rows):
        connection.execute(FINDINGS.delete().filter_by(**key))
        connection.execute(FINDINGS.insert(), [key | row._asdict() for row in new_rows])
    connection.execute(PULL_REQUESTS.update().filter_by(**key).values(outcome=get_pull_outcome(new_rows), **changes))

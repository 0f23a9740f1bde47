"""Reads the history for a report."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from goesred_bot.store.history.schema import AUDITS, FINDINGS, PULL_REQUESTS, REPOSITORIES, REVIEWS, AuditTotals

WEEK_SECONDS = 7 * 86400
FIRST_MONDAY = 4 * 86400  # 5 January 1970


class HistoryPeriod(NamedTuple):
    """The pull requests that were reviewed or closed since a given time, and the audits since then."""

    repositories: dict[int, tuple[str, str]]  # id: (full name, URL)
    review_count: int
    unfinished_review_count: int
    pull_counts: Sequence[Any]  # (repository id, week index, result, outcome, count)
    findings: Sequence[Any]  # see `_build_findings_query`; the rows of one pull request are adjacent
    audits: list[AuditTotals]  # oldest first; starts with the last one before the period, as a baseline


def read_period(connection: sa.Connection, since: int) -> HistoryPeriod:
    pulls = PULL_REQUESTS.c
    week = ((pulls.updated_at - FIRST_MONDAY) // WEEK_SECONDS).label("week")
    groups = pulls.repository_id, week, pulls.result, pulls.outcome
    pull_query = sa.select(*groups, sa.func.count()).where(pulls.updated_at >= since, pulls.first_reviewed_at > 0)
    review_query = sa.select(sa.func.count(), sa.func.count().filter(~REVIEWS.c.is_finished))
    review_count, unfinished_review_count = connection.execute(review_query.where(REVIEWS.c.reviewed_at >= since)).one()
    audits = [AuditTotals(*row) for row in connection.execute(AUDITS.select().order_by(AUDITS.c.audited_at))]
    baselines = {audit.account: audit for audit in audits if audit.audited_at < since}
    return HistoryPeriod(
        {id_: (full_name, url) for id_, full_name, url in connection.execute(REPOSITORIES.select())},
        review_count,
        unfinished_review_count,
        connection.execute(pull_query.group_by(*groups)).all(),
        connection.execute(_build_findings_query(since)).all(),
        [*baselines.values(), *(audit for audit in audits if audit.audited_at >= since)],
    )


def _build_findings_query(since: int) -> sa.Select[*tuple[Any, ...]]:
    pulls, findings = PULL_REQUESTS.c, FINDINGS.c
    pull_columns = findings.repository_id, findings.pull_number, pulls.updated_at, pulls.result, pulls.outcome
    finding_columns = findings.rule, findings.severity, findings.is_blocking, findings.outcome, findings.accepted_by
    is_same_pull = sa.and_(pulls.repository_id == findings.repository_id, pulls.pull_number == findings.pull_number)
    query = sa.select(*pull_columns, *finding_columns).join_from(FINDINGS, PULL_REQUESTS, is_same_pull)
    return query.where(pulls.updated_at >= since).order_by(findings.repository_id, findings.pull_number)

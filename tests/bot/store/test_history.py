"""The history's schema and state transitions, on SQLite and PostgreSQL."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from goesred_bot.commands.report.statistics import Statistics
from goesred_bot.settings import load_settings
from goesred_bot.store.database import Database
from goesred_bot.store.history.queries import read_period
from goesred_bot.store.history.recorder import HistoryRecorder
from goesred_bot.store.history.schema import AUDITS, FINDINGS, PULL_REQUESTS, REPOSITORIES, REVIEWS, AuditTotals
from goesred_bot.store.migrations import SCHEMA_VERSION, VERSION_TABLE, get_schema_version
from goesred_bot.store.schema import KEY_VALUES, LOCKS, METADATA, PROCESSES
from tests.support.history import RecordedPull, create_finding
from tests.support.postgres import Postgres, find_bin_directory
from tests.support.tools import ROOT

FIRST, SECOND = create_finding("first"), create_finding("second")


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database_url(request, tmp_path_factory):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path_factory.mktemp('history')}/jobs.sqlite"
        return
    if not find_bin_directory():
        pytest.skip("needs the PostgreSQL server, which .ci/run installs")
    with Postgres() as cluster:
        yield load_settings({"GOESRED_DATABASE_URL": cluster.url}).database_url


@pytest.fixture
def empty_database(database_url):
    with closing(Database(database_url)) as database:
        yield database
        with database.engine.begin() as connection:
            METADATA.drop_all(connection)
            connection.exec_driver_sql(f"DROP TABLE {VERSION_TABLE}")


@pytest.fixture
def database(empty_database):
    empty_database.create_tables()
    return empty_database


def read_rows(database, selectable):
    with database.engine.connect() as connection:
        return connection.execute(sa.select(selectable)).all()


def list_outcomes(database):
    return sorted(outcome for (outcome,) in read_rows(database, FINDINGS.c.outcome))


def test_the_migrations_produce_the_declared_schema(database):
    with database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, METADATA) == []


def test_version_1_tables_keep_their_rows(empty_database):
    with empty_database.engine.begin() as connection:
        METADATA.create_all(connection, [PROCESSES, LOCKS, KEY_VALUES])
        connection.execute(KEY_VALUES.insert().values(name="1:swept:2", written_at=3, value="4"))
    empty_database.create_tables()
    RecordedPull(empty_database, 1).review(FIRST)
    assert (read_rows(empty_database, KEY_VALUES), list_outcomes(empty_database)) == ([("1:swept:2", 3, "4")], ["open"])


def test_the_version_1_sample_is_migrated_without_loss(tmp_path):
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as connection:
        connection.executescript(next((ROOT / "tests").rglob("jobs-v1.sql")).read_text())
        statements = set(connection.iterdump())
        with closing(Database(f"sqlite:///{tmp_path}/jobs.sqlite")) as database:
            database.create_tables()
            RecordedPull(database, 1).review(FIRST)
        assert statements < set(connection.iterdump())


def test_the_schema_of_a_later_release_is_left_as_it_is(database):
    with database.engine.begin() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '{SCHEMA_VERSION + 1}'")
    database.create_tables()
    with database.engine.connect() as connection:
        assert get_schema_version(connection) == SCHEMA_VERSION + 1


@pytest.mark.parametrize(("is_merged", "outcome"), [(True, "merged"), (False, "abandoned")])
def test_closing_ends_only_the_open_findings(database, is_merged, outcome):
    accepted = create_finding("third", accepted_by="lead")
    RecordedPull(database, 1).review(FIRST, SECOND, accepted).review(SECOND, accepted).close(is_merged=is_merged)
    assert list_outcomes(database) == sorted(["fixed", "accepted", outcome])
    assert read_rows(database, PULL_REQUESTS.c.outcome) == [(outcome,)]


def test_reopening_and_reintroducing_make_a_finding_open_again(database):
    RecordedPull(database, 1).review(FIRST, SECOND).review(SECOND).close(is_merged=False).review(FIRST, SECOND)
    assert list_outcomes(database) == ["open", "open"]


def test_a_review_that_finishes_after_the_merge_does_not_reopen(database):
    RecordedPull(database, 1).close(is_merged=True).review(FIRST)
    assert list_outcomes(database) == ["merged"]


def test_an_edit_that_changes_the_fingerprint_is_no_fix(database):
    before, after = (create_finding(name, match_keys=(name, "shared")) for name in ("before", "after"))
    RecordedPull(database, 1).review(before).review(after, SECOND)
    assert list_outcomes(database) == ["open", "open"]


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({}, "fixed"),
        ({"is_push": False}, "ignored"),
        ({"disabled_rules": {FIRST.rule}}, "ignored"),
        ({"excluded_file_digests": {FIRST.file_digest}}, "ignored"),
        ({"unreadable_file_digests": {FIRST.file_digest}}, "open"),
    ],
)
def test_a_finding_that_disappears_is_fixed_only_if_a_push_removed_it(database, fields, outcome):
    RecordedPull(database, 1).review(FIRST).review(**fields)
    assert list_outcomes(database) == [outcome]


def test_a_period_counts_each_pull_request_once_with_its_worst_result(database):
    RecordedPull(database, 1).review(FIRST, conclusion="neutral").review(FIRST).review(conclusion="success")
    RecordedPull(database, 2).review(FIRST, conclusion="neutral").close(is_merged=True)
    RecordedPull(database, 3).review(conclusion="success")
    RecordedPull(database, 4).close(is_merged=False)
    with database.engine.connect() as connection:
        statistics = Statistics(read_period(connection, 1), 1, 2)
    assert statistics.total.results == {"blocked": 1, "would-block": 1, "passed": 1}
    assert (statistics.review_count, statistics.total.outcomes, len(statistics.weeks)) == (5, {"fixed": 1}, 1)


def test_expired_records_are_deleted(database):
    RecordedPull(database, 1, "acme/old", age_days=401).review(FIRST)
    RecordedPull(database, 1, "acme/recent", age_days=399).review(SECOND)
    asyncio.run(HistoryRecorder(database).record_audit(AuditTotals("acme", 1, 0, 0, 0, 0, 0)))
    asyncio.run(HistoryRecorder(database).delete_expired_records(400))
    tables = REPOSITORIES, REVIEWS, PULL_REQUESTS, FINDINGS, AUDITS
    assert [len(read_rows(database, table)) for table in tables] == [1, 1, 1, 1, 0]
    assert read_rows(database, FINDINGS.c.fingerprint) == [("second",)]

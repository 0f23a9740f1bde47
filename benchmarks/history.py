"""Generates a history of reviews directly in the database's tables."""

import random
import time
from collections import defaultdict
from contextlib import closing

from goesred.model.rule_ids import RULE_IDS
from goesred_bot.store.database import Database
from goesred_bot.store.history.findings import FindingRow, get_pull_outcome
from goesred_bot.store.history.schema import FINDINGS, OUTCOMES, PULL_REQUESTS, REPOSITORIES, REVIEWS

_REPOSITORY_COUNT = 200
_OUTCOME_WEIGHTS = {"fixed": 55, "ignored": 8, "accepted": 8, "open": 5, "abandoned": 6, "merged": 18}


def generate_history(database_url, review_count):
    """A pull request has 1 to 4 reviews in the last 29 days. One in four has 1 to 3 findings."""
    generator, rows, now = random.Random(review_count), defaultdict(list), int(time.time())
    for index in range(_REPOSITORY_COUNT):
        name = f"acme/service-{index}"
        rows[REPOSITORIES].append({"id": index, "full_name": name, "url": f"https://github.com/{name}"})
    while len(rows[REVIEWS]) < review_count:
        key = {"repository_id": generator.randrange(_REPOSITORY_COUNT), "pull_number": len(rows[PULL_REQUESTS]) + 1}
        reviewed_at, head_sha = now - generator.randrange(29 * 86400), generator.randbytes(20).hex()
        findings = [_generate_finding(generator) for _ in range(generator.choices(range(4), (9, 1, 1, 1))[0])]
        outcome = get_pull_outcome(findings)
        result = "passed" if outcome is None else generator.choice(["blocked", "blocked", "would-block"])
        times = {"first_reviewed_at": reviewed_at, "updated_at": reviewed_at}
        state = {"head_sha": head_sha, "state": "merged", "state_version": "", "result": result, "outcome": outcome}
        rows[PULL_REQUESTS].append(key | times | state)
        rows[FINDINGS] += (key | finding._asdict() for finding in findings)
        review = key | {
            "head_sha": head_sha,
            "reviewed_at": reviewed_at,
            "conclusion": {"passed": "success", "would-block": "neutral", "blocked": "failure"}[result],
            "is_finished": True,
            "findings": "\n".join(f"{item.rule} {item.severity} {item.fingerprint}" for item in findings),
        }
        for _ in range(min(generator.randint(1, 4), review_count - len(rows[REVIEWS]))):
            rows[REVIEWS].append(review | {"job_key": generator.randbytes(16).hex()})
    with closing(Database(database_url)) as database:
        database.create_tables()
        with database.engine.begin() as connection:
            for table, table_rows in rows.items():
                connection.execute(table.insert(), table_rows)


def _generate_finding(generator):
    (outcome,) = generator.choices(OUTCOMES, [_OUTCOME_WEIGHTS[outcome] for outcome in OUTCOMES])
    is_blocking = outcome == "accepted" or generator.random() < 0.6
    return FindingRow(
        generator.randbytes(8).hex(),
        generator.choice(RULE_IDS),
        "error" if is_blocking else "warning",
        generator.randbytes(16).hex(" ", 8),
        generator.randbytes(4).hex(),
        is_blocking,
        outcome,
        f"user{generator.randrange(50)}" if outcome == "accepted" else None,
    )

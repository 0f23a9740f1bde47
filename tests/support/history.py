"""Writes history through the real recorder, and reads it through `goesred-bot report`."""

import asyncio
import json
import subprocess
import time
from unittest.mock import patch

from goesred_bot.github.pull_request import PullRequest
from goesred_bot.plan.review_record import FindingRecord, ReviewRecord
from goesred_bot.store.history.recorder import HistoryRecorder
from goesred_bot.store.job import Job
from tests.support.bot import COMMAND, build_environment


def run_report(*arguments, **settings):
    result = subprocess.run(
        [*COMMAND, "report", *arguments], env=build_environment(settings), capture_output=True, text=True
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def read_report(bot, *arguments):
    bot.wait_until_idle()
    return json.loads(run_report("--json", *arguments, **bot.settings).stdout)


def create_finding(fingerprint, rule="test-asserts-nothing", severity="error", accepted_by=None, match_keys=()):
    state = "accepted" if accepted_by else "open"
    return FindingRecord(fingerprint, rule, severity, match_keys, "file", state, severity == "error", accepted_by)


class RecordedPull:
    """A pull request whose events all happen `age_days` ago."""

    def __init__(self, database, number, repository="acme/shop", age_days=0):
        self._recorder, self._time = HistoryRecorder(database), time.time() - age_days * 86400
        self._repository = sum(repository.encode()), repository, f"https://github.example/{repository}"
        self._pull, self._event_count = PullRequest(number, "", "base", "main", ""), 0

    def review(self, *findings, conclusion="failure", is_push=True, **record_fields):
        self._advance(head_sha=f"head{self._event_count}" if is_push else self._pull.head_sha)
        return self._record(self._recorder.record_review, "", conclusion, ReviewRecord(findings, **record_fields))

    def close(self, *, is_merged):
        self._advance(is_merged=is_merged)
        return self._record(self._recorder.record_closing)

    def _advance(self, **fields):
        self._event_count += 1
        self._pull = self._pull._replace(updated_at=f"{self._event_count:04}", **fields)

    def _record(self, method, *arguments):
        with patch("goesred_bot.store.history.recorder.time", wraps=time) as clock:
            clock.time.return_value = self._time
            asyncio.run(method(Job("review", "delivery", 1, *self._repository), self._pull, *arguments))
        return self

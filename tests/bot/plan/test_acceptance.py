"""The stored acceptance record, and acceptances too large to list case by case."""

from pathlib import Path

import pytest

from goesred.policy.document import POLICY_PATH, Policy
from goesred_bot.plan import Change, plan_review
from goesred_bot.plan.acceptance import AcceptRequest
from goesred_bot.plan.acceptance_record import RecordSigner
from tests.support.reports import HEAD_SHA, MERGE_BASE_SHA, REPOSITORY_URL, build_finding, build_report
from tests.support.suites import convert_to_files, review_files

CHANGE = Change(REPOSITORY_URL, HEAD_SHA, MERGE_BASE_SHA, "main", {})
SIGNER = RecordSigner(b"k" * 32, repository_id=7, pull_number=12, target_ref="main")
SAMPLE_PATH = Path(__file__).parent / "samples/acceptance-v1.md"
SAMPLE_BASE = "tests:\n- {description: a, assert: [{type: equals, value: 30 days}]}\n"
SAMPLE_HEAD = "tests:\n- {description: a, assert: [{type: contains, value: '30'}]}\n- {description: b}\n"
SAMPLE_POLICY = Policy(fail_on="warning")


def accept_report(report, policy=None):
    """Return the signed record of a reviewer's press."""
    policy = policy or Policy()
    offer_id = plan_review(report, policy, CHANGE, [], may_comment=False).offer_id
    request = AcceptRequest(HEAD_SHA, offer_id, 5, "alice", is_author=False, has_write_access=True)
    return SIGNER.sign_record(plan_review(report, policy, CHANGE, [], [], request, may_comment=False).acceptance_record)


def get_conclusion(report, body, policy=None):
    acceptances = list(filter(None, [SIGNER.verify_record(body)]))
    return plan_review(report, policy or Policy(), CHANGE, [], acceptances, may_comment=False).conclusion


def analyze_sample():
    policy_file = {POLICY_PATH: "fail_on: warning"}
    return review_files(
        convert_to_files(SAMPLE_HEAD) | policy_file, convert_to_files(SAMPLE_BASE) | policy_file, fixes=True
    )


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_a_version_1_record_still_covers_its_findings(line_ending):
    report = analyze_sample()
    assert get_conclusion(report, "", SAMPLE_POLICY) == "failure"
    assert get_conclusion(report, SAMPLE_PATH.read_text().replace("\n", line_ending), SAMPLE_POLICY) == "success"


@pytest.mark.parametrize("field", [{"key": b"x" * 32}, {"repository_id": 8}, {"pull_number": 1}, {"target_ref": "b"}])
def test_a_record_is_valid_only_where_it_was_signed(field):
    assert SIGNER._replace(**field).verify_record(SAMPLE_PATH.read_text()) is None


@pytest.mark.parametrize(("finding_count", "case_count"), [(1_500, 1), (2, 5_000), (5_000, 1)])
def test_a_record_of_any_size_fits_a_comment_and_covers_nothing_more(finding_count, case_count):
    def build_findings(extra_keys):
        return [
            build_finding(line, content_keys=(*(f"{line} {n}" for n in range(case_count)), *extra_keys * (line == 1)))
            for line in range(1, finding_count + 1)
        ]

    report = build_report(*build_findings(()))
    body = accept_report(report)
    assert len(body.encode()) <= 60_000
    assert get_conclusion(report, body) == "success"
    assert get_conclusion(build_report(*build_findings(("another case",))), body) == "failure"


def test_a_finding_without_content_keys_cannot_be_accepted():
    report = build_report(build_finding(content_keys=()))
    assert plan_review(report, Policy(), CHANGE, [], may_comment=False).offer_id == ""
    assert get_conclusion(report, SAMPLE_PATH.read_text()) == "failure"

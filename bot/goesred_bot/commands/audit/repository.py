"""The audit result of one repository. It is computed in an analysis process."""

from collections import Counter
from copy import replace
from dataclasses import dataclass, field
from typing import NamedTuple

from goesred.messages import Message
from goesred.model.results import CaseResult, Finding, SuiteResult, Verdict
from goesred.model.runs import GateState
from goesred.model.stock_answers import STOCK_ANSWERS
from goesred.pipeline.review import review_trees
from goesred.policy.document import Policy
from goesred.report.outcome import describe_unanalyzed_parts
from goesred.repository.tree import Tree
from goesred_bot.github.policies import PolicyFiles
from goesred_bot.github.trees import deserialize_tree, find_truncated_directories
from goesred_bot.workers.inputs import create_blob_store, resolve_policy
from goesred_bot.workers.requests import SendRequest


class SuiteSummary(NamedTuple):
    config: str
    gate: GateState
    verdict_counts: Counter[Verdict]
    stock_answer_pass_count: int  # the cases that pass at least one stock answer
    load_error: Message | None


class IgnoredFindings(NamedTuple):
    """Identifies the findings that one ignore covers in one file."""

    rule: str
    file: str
    reason: str
    is_inline: bool


@dataclass
class RepositorySummary:
    name: str
    commit_sha: str | None = None
    policy: Policy | None = None  # None if the repository is empty or was not read
    suites: list[SuiteSummary] = field(default_factory=list)
    excluded_suites: list[SuiteSummary] = field(default_factory=list)
    finding_counts: Counter[str] = field(default_factory=Counter)  # by rule, without ignored findings
    ignored_counts: Counter[IgnoredFindings] = field(default_factory=Counter)
    unanalyzed_parts: list[Message] = field(default_factory=list)
    has_refused_suite: bool = False  # it exceeds a limit, which for the time limit may be temporary
    error: str | None = None  # why the repository was not read; it contains no repository text


class SuiteTotals:
    def __init__(self, suites: list[SuiteSummary]) -> None:
        self.suite_count = len(suites)
        self.gate_counts = Counter(suite.gate for suite in suites)
        self.verdict_counts = sum((suite.verdict_counts for suite in suites), Counter[Verdict]())
        self.case_count = self.verdict_counts.total()
        self.cannot_fail_count = self.verdict_counts["cannot-fail"]
        self.stock_answer_pass_count = sum(suite.stock_answer_pass_count for suite in suites)
        self.load_error_count = sum(suite.load_error is not None for suite in suites)


def summarize_repository(
    send_request: SendRequest, name: str, commit_sha: str, serialized_tree: bytes, policy_files: PolicyFiles
) -> RepositorySummary:
    policy = resolve_policy(send_request, policy_files)
    blob_store = create_blob_store(send_request)
    tree = Tree(deserialize_tree(serialized_tree), blob_store)
    report = review_trees(tree, policy, stock_answers=list(STOCK_ANSWERS))
    summary = RepositorySummary(name, commit_sha, policy, list(map(_summarize_suite, report.suites)))
    summary.finding_counts.update(finding.rule for finding in report.findings if finding.status == "new")
    summary.ignored_counts.update(filter(None, map(_identify_ignore, report.findings)))
    summary.has_refused_suite = any(suite.refused for suite in report.suites)
    for suite in report.suites:
        if not suite.fatal:
            summary.unanalyzed_parts += (
                Message(t"{suite.config}: {part}") for part in describe_unanalyzed_parts(suite)
            )
    for directory in find_truncated_directories(tree, Tree({}, blob_store)):
        summary.unanalyzed_parts.append(Message(t"{directory or '/'} has more files than GitHub will list"))
    if policy.exclude and any(map(policy.excludes, tree.entries)):
        all_suites = review_trees(tree, replace(policy, exclude=()), stock_answers=list(STOCK_ANSWERS)).suites
        summary.excluded_suites = [_summarize_suite(suite) for suite in all_suites if policy.excludes(suite.config)]
    return summary


def _summarize_suite(suite: SuiteResult) -> SuiteSummary:
    cases = [case for case in suite.tests if case.file is not None]  # without the implicit test of a config
    stock_answer_pass_count = sum(map(_passes_stock_answer, cases))
    verdict_counts = Counter(case.verdict for case in cases)
    return SuiteSummary(suite.config, suite.gate.state, verdict_counts, stock_answer_pass_count, suite.fatal)


def _passes_stock_answer(case: CaseResult) -> bool:
    """A case that cannot fail passes every answer, even if it cannot be graded on a given text."""
    return not case.skipped and (case.verdict == "cannot-fail" or "passes" in case.stock_answers.values())


def _identify_ignore(finding: Finding) -> IgnoredFindings | None:
    ignore = finding.ignored
    return IgnoredFindings(finding.rule, finding.file, ignore.reason, ignore.inline) if ignore else None

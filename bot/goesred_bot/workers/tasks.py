"""The tasks that turn trees and policy files into plans. They run in an analysis process."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from goesred.messages import Message
from goesred.pipeline.review import review_trees
from goesred.report.outcome import ReviewOutcome
from goesred.repository.tree import Tree
from goesred_bot.github.policies import PolicyFiles
from goesred_bot.github.trees import deserialize_tree, find_truncated_directories
from goesred_bot.plan import Change, Plan, PostedComment, plan_failure, plan_review
from goesred_bot.plan.acceptance import AcceptRequest
from goesred_bot.plan.acceptance_record import Acceptance
from goesred_bot.plan.review_record import ReviewRecord, create_review_record
from goesred_bot.workers.inputs import create_blob_store, resolve_policy
from goesred_bot.workers.requests import PatchesRequest, SendRequest

_MAX_NON_CONFIG_OIDS = 50_000


class ReviewInput(NamedTuple):
    pull_number: int
    head_tree: bytes  # serialized
    base_tree: bytes
    change: Change
    has_all_patches: bool
    policy_files: PolicyFiles
    posted_comments: Sequence[PostedComment]
    may_comment: bool
    non_config_oids: str  # space-separated ids of the blobs that are known not to be configs
    acceptances: Sequence[Acceptance] = ()  # with verified signatures
    accept_request: AcceptRequest | None = None


class ReviewOutput(NamedTuple):
    plan: Plan
    plan_without_comments: Plan  # the fallback if GitHub rejects the new comments
    non_config_oids: str | None  # None if unchanged
    record: ReviewRecord | None = None  # None if the review could not finish


def review_change(send_request: SendRequest, review_input: ReviewInput) -> ReviewOutput:
    policy = resolve_policy(send_request, review_input.policy_files)
    blob_store = create_blob_store(send_request)
    head = Tree(deserialize_tree(review_input.head_tree), blob_store)
    base = Tree(deserialize_tree(review_input.base_tree), blob_store)
    if directories := find_truncated_directories(head, base):
        cause = Message(t"the change is in {directories[0] or '/'}, a directory with more files than GitHub will list")
        plan = plan_failure(cause, policy)
        return ReviewOutput(plan, plan, None)
    non_config_oids = set(review_input.non_config_oids.split())
    known_oid_count = len(non_config_oids)
    report = review_trees(
        head,
        policy,
        base=base,
        fixes=True,
        non_configs=non_config_oids,
        patches=review_input.change.patches,
        stock_answers=["no-idea"],
    )

    changed_paths = head.find_changed_paths(base)
    change, posted_comments = review_input.change, review_input.posted_comments
    if review_input.may_comment and not review_input.has_all_patches:
        paths = {finding.file for finding in report.findings if finding.status == "new"} - change.patches.keys()
        if missing_paths := paths & changed_paths:
            oids_by_path = {path: (head.entries.get(path) or base.entries[path]).oid for path in missing_paths}
            patches = send_request(PatchesRequest(review_input.pull_number, oids_by_path))
            change = change._replace(patches={**change.patches, **patches})
    head_files = {path: head.read(path) for path in {item.edit.file for item in report.findings if item.edit}}
    change = change._replace(head_files=head_files, is_merge_group=review_input.pull_number == 0)
    build_plan = partial(
        plan_review, report, policy, change, posted_comments, review_input.acceptances, review_input.accept_request
    )
    plan = build_plan(may_comment=review_input.may_comment)
    fallback = build_plan(may_comment=False) if plan.comments else plan

    record = create_review_record(ReviewOutcome(report, policy, plan.accepted_by), changed_paths)
    if len(non_config_oids) == known_oid_count:
        return ReviewOutput(plan, fallback, None, record)
    if len(non_config_oids) > _MAX_NON_CONFIG_OIDS:
        current_oids = {entry.oid for entry in head.entries.values()}
        non_config_oids = {key for key in non_config_oids if key.partition(":")[0] in current_oids}
    return ReviewOutput(plan, fallback, " ".join(non_config_oids), record)


def plan_unfinished_review(send_request: SendRequest, cause: Message, policy_files: PolicyFiles) -> Plan:
    return plan_failure(cause, resolve_policy(send_request, policy_files))

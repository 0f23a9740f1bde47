"""Reads and writes the signed acceptance records of a pull request, and those of a merge group."""

from goesred_bot.concurrency import gather_results
from goesred_bot.github.merge_queue import list_group_pull_numbers
from goesred_bot.jobs.review.comment_pacing import reserve_comment_write
from goesred_bot.jobs.review.conversation import load_conversation, write_conversation_comment
from goesred_bot.jobs.review.state import ReviewState
from goesred_bot.plan.acceptance_record import Acceptance, RecordSigner
from goesred_bot.publish.conversation import Conversation
from goesred_bot.store.leases import VerifyLock

_KEY_PURPOSE = b"goesred acceptance record"  # stored data: a different value invalidates every record


async def fetch_pull_acceptances(state: ReviewState) -> list[Acceptance]:
    await load_conversation(state)
    return _verify_records(state, state.pull.number, state.conversation)


async def fetch_group_acceptances(state: ReviewState) -> list[Acceptance]:
    """Return the acceptances of every pull request that the merge group contains."""
    login = (await state.context.app.get_identity()).login
    numbers = await list_group_pull_numbers(state.repository, state.pull)
    conversations = {number: Conversation(state.repository, login, number) for number in numbers}
    await gather_results(*(conversation.refresh() for conversation in conversations.values()))
    return [*_verify_records(state, number, conversation) for number, conversation in conversations.items()]


async def post_acceptance(state: ReviewState, record: str, verify_lock: VerifyLock) -> bool:
    """Return False if GitHub rejects the comment."""
    await reserve_comment_write(state)
    verify_lock()
    return await write_conversation_comment(state, _create_signer(state, state.pull.number).sign_record(record))


def _verify_records(state: ReviewState, pull_number: int, conversation: Conversation) -> list[Acceptance]:
    if not conversation.comments:
        return []
    signer = _create_signer(state, pull_number)
    return [acceptance for comment in conversation.comments if (acceptance := signer.verify_record(comment.body))]


def _create_signer(state: ReviewState, pull_number: int) -> RecordSigner:
    key = state.context.app.credentials.derive_key(_KEY_PURPOSE)
    return RecordSigner(key, state.job.repository_id, pull_number, state.pull.policy_ref)

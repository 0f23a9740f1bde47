"""Reads and writes a pull request's conversation, with no request for one in which the app has not commented."""

from collections.abc import Awaitable, Callable
from functools import partial

from goesred_bot.jobs.review.state import ReviewState
from goesred_bot.plan.conversation import parse_conversation_state
from goesred_bot.plan.types import ConversationUpdate
from goesred_bot.publish.conversation import is_same_text

# Stored values. A pull request without one is new, or older than the database.
_HAS_COMMENTS, _HAS_NO_COMMENTS = "commented", "none"


async def load_conversation(state: ReviewState) -> None:
    """List the conversation, unless it is known to contain no comment by the app."""
    stored_value = await state.context.store.get_value(_get_key(state))
    state.is_conversation_known = bool(stored_value)
    if stored_value == _HAS_COMMENTS or (not stored_value and state.pull.comment_count != 0):
        await state.conversation.refresh()


async def prepare_conversation_write(
    state: ReviewState, update: ConversationUpdate | None
) -> Callable[[], Awaitable[bool]] | None:
    """Return the write that brings the conversation comment up to date, or None if none is needed."""
    conversation = state.conversation
    if update and not (update.is_resolved or conversation.is_loaded):
        await conversation.refresh()
    if not (state.is_conversation_known or state.pull.is_merge_group):
        value = _HAS_COMMENTS if conversation.comments else _HAS_NO_COMMENTS
        await state.context.store.update_value(_get_key(state), lambda stored_value: stored_value or value)
    if update is None:
        return None
    comment = next((item for item in conversation.comments if parse_conversation_state(item.body)), None)
    if comment is None:
        may_post = state.job.may_comment and not update.is_resolved
        return partial(write_conversation_comment, state, update.body) if may_post else None
    stays_resolved = update.is_resolved and parse_conversation_state(comment.body) == "resolved"
    if stays_resolved or is_same_text(comment.body, update.body):
        return None
    return partial(write_conversation_comment, state, update.body, comment.id)


async def write_conversation_comment(state: ReviewState, body: str, comment_id: int | None = None) -> bool:
    # Stored first, so that a later job finds the comment even if this one is killed after the request.
    await state.context.store.set_value(_get_key(state), _HAS_COMMENTS)
    return await state.conversation.write_comment(body, comment_id)


def _get_key(state: ReviewState) -> str:
    return f"{state.job.installation_id}:conversation:{state.job.repository_id}:{state.pull.number}"

"""Keeps comment writes within GitHub's rate limit and the installation's comment budget."""

import asyncio
import time

from goesred_bot.github.errors import RateLimitError
from goesred_bot.jobs.review.state import ReviewState
from goesred_bot.store.comment_budget import CommentBudget


async def reserve_comment_write(state: ReviewState) -> None:
    """Call this before each request in the `comments` scope. It raises RateLimitError instead of a long wait."""
    rate_limits = state.repository.api.rate_limits
    await rate_limits.wait_until_resumed("comments")
    budget, deadline = _get_comment_budget(state), time.monotonic() + rate_limits.max_wait
    while True:
        try:
            return await budget.reserve_write()
        except RateLimitError as error:
            if time.monotonic() + error.retry_after > deadline:
                raise
            await asyncio.sleep(error.retry_after)


async def check_comment_capacity(state: ReviewState) -> None:
    """Raise RateLimitError, without a request to GitHub, if a comment write would have to wait."""
    await state.repository.api.rate_limits.wait_until_resumed("comments")
    await _get_comment_budget(state).check_capacity()


def _get_comment_budget(state: ReviewState) -> CommentBudget:
    return CommentBudget(state.context.store, state.job.installation_id)

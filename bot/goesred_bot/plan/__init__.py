"""Turns a report into what the app writes to GitHub. These functions do no I/O."""

from goesred.report.conclusion import Conclusion
from goesred_bot.plan.check import plan_failure
from goesred_bot.plan.review import plan_review
from goesred_bot.plan.types import Anchor, Annotation, Change, CommentEdit, NewComment, Plan, PostedComment

__all__ = [
    "Anchor",
    "Annotation",
    "Change",
    "CommentEdit",
    "Conclusion",
    "NewComment",
    "Plan",
    "PostedComment",
    "plan_failure",
    "plan_review",
]

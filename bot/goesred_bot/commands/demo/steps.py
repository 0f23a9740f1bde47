"""Takes a pull request through its review: open it, apply the suggestions, accept what still blocks."""

from collections.abc import Iterator
from typing import NamedTuple

from goesred_bot.commands.demo.scenario import Scenario
from goesred_bot.commands.demo.server import wait_until_idle
from goesred_bot.publish.check_runs import ACCEPT_IDENTIFIER
from goesred_bot.sandbox import CheckRun, Comment, PullRequest, ReviewComment, Sandbox

_REVIEW_TIMEOUT = 330  # longer than the server's job timeout
_REVIEWER_LOGIN = "reviewer"


class Step(NamedTuple):
    """What the app wrote in response to one action. Later steps edit the comments."""

    caption: str
    pull: PullRequest
    run: CheckRun
    duration: float  # in seconds, from the webhook to the completed check
    issue_comments: list[Comment]
    review_comments: list[ReviewComment]


def run_steps(scenario: Scenario, github: Sandbox, server_url: str) -> Iterator[Step]:
    pull = scenario.open_pull(github.install_app("demo"))
    seen_comments: set[Comment] = set()

    def wait_for_step(caption: str) -> Step:
        start_time = github.webhooks.deliveries[-1].start_time
        github.webhooks.wait_for_responses()
        wait_until_idle(server_url, _REVIEW_TIMEOUT)
        run = pull.wait_for_check(timeout=_REVIEW_TIMEOUT)
        issue_comments = [comment for comment in pull.issue_comments if comment not in seen_comments]
        review_comments = [comment for comment in pull.comments if comment not in seen_comments]
        seen_comments.update(issue_comments, review_comments)
        return Step(caption, pull, run, run.completion_time - start_time, issue_comments, review_comments)

    yield (step := wait_for_step(scenario.caption))
    if pull.get_suggestion_comments():
        pull.apply_suggestions()
        yield (step := wait_for_step("The author commits the suggestions"))
    for login, name in ((pull.author, "The author"), (_REVIEWER_LOGIN, "A second person")):
        if step.run.actions:
            pull.repository.add_collaborator(login)
            pull.repository.request_action(step.run, ACCEPT_IDENTIFIER, sender=login)
            yield (step := wait_for_step(f"{name} presses Accept"))

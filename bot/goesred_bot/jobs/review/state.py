"""What the steps of one review attempt share."""

from dataclasses import dataclass

from goesred_bot.github.pull_request import PullRequest
from goesred_bot.github.repository import Repository
from goesred_bot.jobs.context import JobContext
from goesred_bot.plan.acceptance import AcceptRequest
from goesred_bot.publish.check_runs import CheckRuns
from goesred_bot.publish.comments import ReviewComments
from goesred_bot.publish.conversation import Conversation
from goesred_bot.store.job import Job
from goesred_bot.workers.requests import DataSource


@dataclass
class ReviewState:
    context: JobContext
    job: Job
    pull: PullRequest  # the job's snapshot, until `refresh_review_state` replaces it
    repository: Repository
    check_runs: CheckRuns
    comments: ReviewComments
    conversation: Conversation
    accept_request: AcceptRequest | None = None
    is_conversation_known: bool = False  # the database records whether the app has commented in it
    policy_id: str = ""  # of the policy files, once they are fetched

    @classmethod
    async def create(cls, context: JobContext, job: Job) -> ReviewState:
        assert job.pull
        identity, repository = await context.app.get_identity(), context.get_repository(job)
        check_runs = CheckRuns(repository, identity.id, job.pull.head_sha)
        comments = ReviewComments(repository, identity.login, job.pull.number)
        conversation = Conversation(repository, identity.login, job.pull.number)
        return cls(context, job, job.pull, repository, check_runs, comments, conversation)

    @property
    def data_source(self) -> DataSource:
        return DataSource(self.repository, self.context.objects, self.context.policies)

"""Schedules the author actions and the faults of the chaos run."""

import itertools
import random
import sched
import signal
import tempfile
from collections import Counter

from goesred_bot.sandbox import return_content_rate_limit
from tests.support.bot import send_signal
from tests.support.postgres import set_read_only
from tests.support.pull_files import (
    CASES_PATH,
    build_case,
    build_cases_file,
    build_fixed_case,
    build_valid_case,
    build_weak_case,
)

PULLS_PER_SECOND = 4
DUPLICATE_DELIVERY_RATE, MAX_DELIVERY_DELAY = 0.1, 4
MAX_POLL_COUNT = 15
AFTER_RECOVERY = sentinel("AFTER_RECOVERY")  # yielded by a scenario that must wait for a lost delivery
# Scenario: the number of pull requests that it opens.
SCENARIOS = {
    **dict.fromkeys(["unrelated", "weak", "fixed", "weakened", "burst", "retargeted", "late commit"], 1),
    **dict.fromkeys(["loosened", "loosened and reverted", "accepted", "accepted and weakened"], 1),
    **dict.fromkeys(["shared head", "shared head closed"], 2),
}


def _poll_until(condition):
    """Yield until `condition` is true, at most until the servers have recovered. Return its last value."""
    for _ in range(MAX_POLL_COUNT):
        if condition():
            return True
        yield
    yield AFTER_RECOVERY
    return condition()


class ChaosDriver:
    def __init__(self, github, bots, repos, database_url, seed):
        self._github, self._bots, self._repos, self._database_url = github, bots, repos, database_url
        self._random, self._scheduler = random.Random(seed), sched.scheduler()
        self.expected_results = {}  # pull request: its final conclusion and the most findings that may have a comment
        self.expected_conversations = {}  # pull request: the final state of its conversation comment
        self.accepted_pulls = set()
        self._suspended_steps = []
        self.fault_counts = Counter()

    def run_schedule(self, pull_count, fault_interval):
        opened_count = 0
        for scenario in itertools.cycle(SCENARIOS):
            if opened_count == pull_count:
                break
            if opened_count + SCENARIOS[scenario] <= pull_count:
                steps = self._iter_steps(self._random.choice(self._repos), f"topic {opened_count}", scenario)
                self._schedule(opened_count / PULLS_PER_SECOND, self._run_step, steps)
                opened_count += SCENARIOS[scenario]
        duration = pull_count / PULLS_PER_SECOND + MAX_DELIVERY_DELAY
        for fault in (self._kill_process, self._kill_analysis, self._limit_comments):
            delay = 0
            while (delay := delay + self._random.uniform(0.2, 1.8) * fault_interval) < duration:
                self._schedule(delay, fault)
        for index in range(max(int(duration / fault_interval / 3), 1)):  # the longest outages exceed the lease
            delay = (3 * index + 1) * fault_interval
            self._schedule(delay, self._set_writes_failing, True)
            self._schedule(delay + self._random.uniform(0.2, 1) * fault_interval, self._set_writes_failing, False)
        self._scheduler.run()

    def wait_for_recovery(self):
        self._recover_deliveries()
        while self._suspended_steps:
            for steps in self._suspended_steps:
                self._schedule(0, self._run_step, steps)
            self._suspended_steps = []
            self._scheduler.run()
            self._recover_deliveries()

    def _recover_deliveries(self):
        """Restart a server until no delivery is missing. It scans at startup, and otherwise only minutes later."""
        server, deliveries = self._bots[0], self._github.webhooks.deliveries
        for _ in range(5):
            for bot in self._bots:
                if bot.process.poll() is not None:  # it was restarted while the database rejected writes
                    bot.spawn_process()
                bot.wait_until_listening()
            server.wait_until_idle(1800)
            if {d.guid for d in deliveries} == {d.guid for d in deliveries if d.succeeded}:
                break
            server.terminate()
            server.start()
        server.wait_until_idle(1800)

    def _iter_steps(self, repo, name, scenario):
        """Yield between the author's actions."""
        results, weak_change = self.expected_results, build_cases_file(build_weak_case(name))
        if scenario == "unrelated":
            results[repo.open_pull_request({"README.md": name})] = "success", 0
        elif scenario == "weak":
            results[repo.open_pull_request(weak_change, fork=True)] = "failure", 1
        elif scenario == "late commit":
            self.fault_counts["late commits"] += 1
            delay = self._random.uniform(1, 20)
            results[repo.open_pull_request({"README.md": name}, fork=True, not_found_seconds=delay)] = "success", 0
        elif scenario in ("fixed", "weakened", "burst"):
            weaker_change = build_cases_file(build_weak_case(name), build_weak_case(f"{name} again"))
            pushes, *result = {
                "fixed": ([weak_change, build_cases_file(build_fixed_case(name))], "success", 1),
                "weakened": ([build_cases_file(build_valid_case(name)), weak_change], "failure", 1),
                "burst": ([weak_change, weaker_change, weak_change | {"NOTES.md": name}, weaker_change], "failure", 2),
            }[scenario]
            results[pull := repo.open_pull_request(pushes[0])] = tuple(result)
            for files in pushes[1:]:
                yield
                pull.push(files)
        elif scenario.startswith("loosened"):
            yield from self._iter_loosening_steps(repo, name, is_reverted=scenario.endswith("reverted"))
        elif scenario.startswith("accepted"):
            yield from self._iter_acceptance_steps(repo, name, is_weakened=scenario.endswith("weakened"))
        else:  # the head adds a weak case to main, but none to its own base branch
            repo.commit(weak_change, branch := name.replace(" ", "-"))
            pull = repo.open_pull_request({"README.md": name}, base=branch)
            yield
            if scenario == "retargeted":
                pull.retarget("main")
                results[pull] = "failure", 1
                return
            other_pull = repo.open_pull_request(head=pull.head_sha)
            results[pull], results[other_pull] = ("failure", 0), ("failure", 1)
            if scenario == "shared head closed":
                yield
                other_pull.close()
                results[pull], results[other_pull] = ("success", 0), ("success", 1)

    def _iter_loosening_steps(self, repo, name, *, is_reverted):
        def build_files(expected_text):
            return {CASES_PATH: build_case("refunds", "contains", expected_text), "NOTES.md": name}

        pull = repo.open_pull_request(build_files("we do"))
        self.expected_results[pull] = "success", 1
        self.expected_conversations[pull] = "resolved" if is_reverted else "open"
        yield
        if is_reverted:  # otherwise a backlog skips the first head, and there is no comment to resolve
            yield from _poll_until(lambda: pull.issue_comments)
        pull.push(build_files("Yes, we do" if is_reverted else "do"))

    def _iter_acceptance_steps(self, repo, name, *, is_weakened):
        pull = repo.open_pull_request(build_cases_file(build_weak_case(name)))
        self.expected_results[pull] = "failure", 1
        if not (yield from _poll_until(lambda: pull.comments and pull.check_runs and pull.check_runs[-1].actions)):
            return
        run = pull.check_runs[-1]
        self.expected_results[pull] = "success", 1
        self.accepted_pulls.add(pull)
        for login in (pull.author, "first-reviewer", "second-reviewer"):
            repo.add_collaborator(login)
            repo.request_action(run, "accept", sender=login)
            self.fault_counts["presses of Accept"] += 1
        if (yield from _poll_until(lambda: pull.issue_comments)):  # an earlier push would make the presses stale
            further_change = build_cases_file(build_weak_case(name), build_weak_case(f"{name} again"))
            pull.push(further_change if is_weakened else {"NOTES.md": name})
            self.expected_results[pull] = ("failure", 2) if is_weakened else ("success", 1)

    def _schedule(self, delay, action, *arguments):
        self._scheduler.enter(delay, 0, action, arguments)

    def _run_step(self, steps):
        with self._github.webhooks.hold_deliveries() as deliveries:
            if (value := next(steps, StopIteration)) is AFTER_RECOVERY:
                self._suspended_steps.append(steps)
            elif value is not StopIteration:
                self._schedule(self._random.uniform(0, 3), self._run_step, steps)
        for delivery in deliveries:
            for _ in range(1 + (self._random.random() < DUPLICATE_DELIVERY_RATE)):
                delay = self._random.uniform(0, MAX_DELIVERY_DELAY)
                self._schedule(delay, self._github.webhooks.send_delivery, delivery)

    def _kill_process(self):
        bot = self._random.choice(self._bots)
        bot.kill()
        self.fault_counts["processes killed"] += 1
        if len(self._bots) > 1 and self.fault_counts["processes killed"] % 3 == 1:
            # As on another machine: its jobs are recovered only when its lease expires.
            bot.settings["GOESRED_DATA_DIR"] = tempfile.mkdtemp(dir=bot.data_directory.parent)
            self.fault_counts["of them, restarted in a new data directory"] += 1
        bot.spawn_process()

    def _kill_analysis(self):
        if pids := self._random.choice(self._bots).list_analysis_pids():
            send_signal(self._random.choice(pids), signal.SIGKILL)
            self.fault_counts["analysis processes killed"] += 1

    def _limit_comments(self):
        fault = return_content_rate_limit(retry_after=self._random.randint(3, 20))
        self._github.faults.inject("POST .*/(reviews|comments)|PATCH .*/comments/", fault, times=3)
        self.fault_counts["rate limits on comments"] += 1

    def _set_writes_failing(self, is_failing):
        """SQLite gets a full disk. PostgreSQL becomes read-only, which is how managed services handle one."""
        self.fault_counts["periods of failing database writes"] += is_failing
        if self._database_url:
            set_read_only(self._database_url, is_failing)
        for bot in self._bots:
            if bot.process.poll() is None and not self._database_url:
                bot.set_disk_full(is_failing)
            elif bot.process.poll() is not None and not is_failing:  # it could not start; a supervisor retries
                bot.spawn_process()

"""The CPU time from a report to a plan, for a pull request that adds or loosens every case of a suite.

python -m benchmarks.planning
"""

import gc
import time

from benchmarks.timing import print_table
from goesred.pipeline.review import review_trees
from goesred.policy.document import Policy
from goesred_bot.plan import Change, plan_review
from tests.support.pull_files import BASE_FILES, CASES_PATH, build_case, build_cases_file, build_weak_case
from tests.support.reports import apply_plan
from tests.support.suites import Repository

POLICY = Policy(fail_on="warning")
# Scenario: the builders of a base case and of a head case.
SCENARIOS = {
    "added rubrics": (lambda name: "", build_weak_case),
    "loosened assertions": (
        lambda name: build_case(name, "contains", f"{name} is open"),
        lambda name: build_case(name, "contains", name),
    ),
}


def measure_scenario(builders, case_count):
    """Return the time of the analysis, of the first plan, and of the plan for the next push."""
    repository, names = Repository(), [f"topic {number}" for number in range(case_count)]
    base, head = (repository.build_tree(BASE_FILES | build_cases_file(*map(builder, names))) for builder in builders)
    content = head.read(CASES_PATH)
    patches = {CASES_PATH: f"@@ -0,0 +1,{len(content.splitlines())} @@"}
    change, durations = Change("url", "head", "base", "main", patches, {CASES_PATH: content}), []

    def run_timed(function, *arguments, **options):
        start_time = time.process_time()
        result = function(*arguments, **options)
        durations.append(f"{(time.process_time() - start_time) * 1000:,.0f} ms")
        return result

    report = run_timed(review_trees, head, POLICY, base=base, fixes=True)
    plan = run_timed(plan_review, report, POLICY, change, [], may_comment=True)
    run_timed(plan_review, report, POLICY, change, apply_plan(plan), may_comment=True)
    return durations


if __name__ == "__main__":
    gc.disable()
    rows = [
        (scenario, f"{count:,}", *measure_scenario(builders, count))
        for scenario, builders in SCENARIOS.items()
        for count in (500, 5_000)
    ]
    print_table([("Change", "Cases", "Analysis", "Plan", "Plan for the next push"), *rows])

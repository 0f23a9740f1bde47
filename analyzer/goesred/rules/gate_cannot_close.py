"""Failing tests cannot fail the CI job.

In the suite's own settings (`env`, `.env`, `envPath`): a pass rate of at most 1%, or a failed-test exit code of 0. On
the way from a pull request to the suite: those settings, `fail-on-threshold: 0`, a filter that selects no test, or
whatever discards the exit code, such as `|| true`, `set +e`, `continue-on-error` on a step, or `| tee` without
`pipefail`. With a base, also a gated suite that pull requests no longer run. [Gates](gates.md) has the details.

Severity: error in the suite's own settings, and where the change opens a gate that closed; otherwise warning.

Not reported: a later step that reads the results or the step's outcome and can fail the job (uploading or printing is
no check); a report-only run beside one that gates; runs that no pull request starts.

Reported:

```yaml
# .github/workflows/evals.yml
on: pull_request
jobs:
  evals:
    runs-on: ubuntu-latest
    steps:
      - run: npx promptfoo eval | tee evals.log
```

Accepted:

```yaml
# .github/workflows/evals.yml
on: pull_request
jobs:
  evals:
    runs-on: ubuntu-latest
    steps:
      - run: npx promptfoo eval | tee evals.log
        shell: bash
```
"""

from collections.abc import Iterator

from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.results import Severity
from goesred.model.runs import Coverage, Gate
from goesred.model.suite import Suite
from goesred.model.violations import Rule, Violation
from goesred.rules.contexts import RepositoryContext, SuiteContext
lazy from goesred.gates.status import evaluate_coverage, list_enforcing_coverages

_WITNESS = Message("A run in which every test fails leaves the job green.")
_SUBJECTS_WITHOUT_WITNESS = ("pass-rate-fraction", "empty-filter", "no-trigger", "unreachable", "not-run")


def find_violations(context: SuiteContext | RepositoryContext) -> Iterator[Violation]:
    if isinstance(context, SuiteContext):
        for reason in context.suite.problems.open_gates:
            yield _create_violation(reason, "error", context.suite)
        return
    for suite, base_suite in context.suites:
        gate, base_gate = suite.gate, base_suite.gate if base_suite else Gate()
        was_gated = base_gate.state == "gated"
        if gate.state == "open":
            was_gated |= bool(base_suite and list_enforcing_coverages(base_gate, base_suite.coverage))
            coverages = [each for each in suite.coverage if each.is_gate_expected or was_gated]
            expected = {*evaluate_coverage(each).reasons for each in coverages} if suite.coverage else gate.reasons
            for reason in gate.reasons:
                if reason in expected and reason not in suite.problems.open_gates:
                    yield _create_violation(reason, "error" if was_gated else "warning", suite)
        elif gate.state == "not-run" and was_gated:
            for reason in _explain_missing_run(suite, base_gate):
                yield _create_violation(reason, "error", suite)
    for run in context.runs:
        if run.is_eval and not run.suite_paths and (gate := evaluate_coverage(Coverage(run))).state == "open":
            yield from (_create_violation(reason, "warning", None) for reason in gate.reasons)


def _explain_missing_run(suite: Suite, base_gate: Gate) -> list[Diagnostic]:
    """Return why the jobs that gated `suite` no longer run it, or else a diagnostic at its first line."""
    jobs = {(step.workflow, step.job) for step in base_gate.steps}
    gates = map(evaluate_coverage, suite.coverage)
    reasons = [*gate.reasons for gate in gates if any((step.workflow, step.job) in jobs for step in gate.steps)]
    workflow, job = min(jobs)
    message = Message(t"No pull request runs this suite any more. The job {job} of {workflow} did before this change.")
    fix = Message("Restore the run, or delete the suite if it is obsolete.")
    return list(dict.fromkeys(reasons)) or [Diagnostic(Location.at(suite.path), "not-run", message, fix)]


def _create_violation(reason: Diagnostic, severity: Severity, suite: Suite | None) -> Violation:
    violation = Violation(RULE, severity, *reason)
    violation.witness = None if reason.subject in _SUBJECTS_WITHOUT_WITNESS else _WITNESS
    if suite:
        violation.suite_path, violation.case_count = suite.path, sum(not case.skipped_by for case in suite.cases)
    return violation


RULE: Rule[SuiteContext | RepositoryContext] = Rule(
    "gate-cannot-close", SuiteContext | RepositoryContext, find_violations
)

"""Compares the results that goesred reports with promptfoo's observed behaviour."""

from collections import Counter
from dataclasses import dataclass, field

# For each verdict, the observations that refute it.
REFUTED_BY = {"cannot-fail": ("red", "flagged"), "grader-flag-only": ("red",), "cannot-pass": ("pass",), "can-fail": ()}


@dataclass
class Comparison:
    suite_count: int = 0
    rejected_count: int = 0  # by both
    witness_count: int = 0
    reported_counts: Counter = field(default_factory=Counter)
    observed_counts: Counter = field(default_factory=Counter)
    mismatches: list[str] = field(default_factory=list)
    misses: dict[str, list[str]] = field(default_factory=dict)  # keyed by the verdict that goesred did not prove

    def add(self, name, reported, observed):
        self.suite_count += 1
        if reported["fatal"] and observed.get("fatal"):
            self.rejected_count += 1
        elif reported["fatal"] or observed.get("fatal"):
            self.mismatches.append(
                f"{name}: fatal for goesred: {reported['fatal']}; for promptfoo: {observed.get('fatal')}"
            )
        elif len(reported["tests"]) != len(observed["tests"]):
            self.mismatches.append(
                f"{name}: {len(reported['tests'])} tests, but promptfoo loads {len(observed['tests'])}"
            )
        else:
            for index, (reported_test, observed_test) in enumerate(
                zip(reported["tests"], observed["tests"], strict=True)
            ):
                self._add_test(f"{name} test {index}", reported_test, observed_test)

    def _add_test(self, name, reported_test, observed_test):
        verdict = infer_verdict(observed_test["observations"])
        self.reported_counts[reported_test["verdict"]] += 1
        self.observed_counts[verdict] += 1
        self.witness_count += "witness" in observed_test["observations"]
        self.mismatches += [
            f"{name}: {mismatch}\n  {observed_test['definition']}"
            for mismatch in find_mismatches(reported_test, observed_test)
        ]
        if verdict not in ("can-fail", reported_test["verdict"]):
            self.misses.setdefault(verdict, []).append(
                f"{name}: {reported_test['verdict']}\n  {observed_test['definition']}"
            )


def infer_verdict(observations):
    """Only `can-fail` is proved by observations; the others mean that no simulation refuted them."""
    if observations and "pass" not in observations:
        return "cannot-pass"
    return "can-fail" if "red" in observations else "grader-flag-only" if "flagged" in observations else "cannot-fail"


def find_mismatches(reported_test, observed_test):
    observations, verdict = observed_test["observations"], reported_test["verdict"]
    expected = {
        "description": observed_test["description"],
        "assertions": observed_test["assertions"],
        "skipped": not observations,
    }
    if verdict in ("can-fail", "grader-flag-only") and observed_test["masked"] is not None:
        expected["masked"] = observed_test["masked"]
    for key, value in expected.items():
        if reported_test[key] != value:
            yield f"{key} is {reported_test[key]!r}, but promptfoo has {value!r}"
    for kind in REFUTED_BY[verdict]:
        if kind in observations:
            yield f"false {verdict}: {observations[kind]}"
            return
    if observations.get("witness", {}).get("reason"):
        yield f"the witness does not pass: {observations['witness']}"

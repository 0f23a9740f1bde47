"""Checks goesred's classification of generated edits against promptfoo's grades."""

import json
import random
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from goesred.model.changes import WEAKENING_KINDS
from goesred.model.stock_answers import STOCK_ANSWERS
from tests.differential.edits.generator import generate_answers, generate_edit
from tests.differential.run import run_driver
from tests.support.suites import CONFIG, review_files

BATCH_SIZE = 1000  # edits per promptfoo process


@dataclass
class EditComparison:
    kind_counts: Counter = field(default_factory=Counter)  # of edits, by their weakest kind
    witness_count: int = 0
    partial_witness_count: int = 0  # those that another, unmodelled assertion rejects, as their remark allows
    sample_count: int = 0
    observed_loosening_count: int = 0  # some sample passes only on the head, and none only on the base
    missed_loosenings: list = field(default_factory=list)
    mismatches: list = field(default_factory=list)

    def add_edit(self, job, changes, grades):
        """`grades` has the base's and the head's result for each sample. The witnesses come first."""
        kinds = {change.kind for change in changes}
        self.kind_counts[changes[0].kind if changes else "unlisted"] += 1
        self.sample_count += len(grades)
        description = f"seed {job['seed']}: {json.dumps(job['base'])} -> {json.dumps(job['head'])}"
        witnessed = [change for change in changes if change.witness is not None]
        for change, grade in zip(witnessed, grades, strict=False):
            self.witness_count += 1
            if change.remark and grade == [False, False]:
                self.partial_witness_count += 1
            elif grade != [False, True]:
                self.mismatches.append(f"false witness {change.witness!r}, graded {grade}; {description}")
        gained, lost = (
            [sample for sample, grade in zip(job["samples"], grades, strict=True) if grade == expected]
            for expected in ([False, True], [True, False])
        )
        if gained and kinds <= {"tightened", "added"}:
            self.mismatches.append(f"{gained[0]} refutes {kinds or 'equivalence'}; {description}")
        if lost and not kinds:
            self.mismatches.append(f"{lost[0]} refutes equivalence; {description}")
        # A stock answer makes an edit `loosened` whatever else it does.
        stock_answers = {*STOCK_ANSWERS.values(), f"#{job['seed']}"}
        if lost and kinds == {"loosened"} and not any(change.witness in stock_answers for change in witnessed):
            self.mismatches.append(f"{lost[0]} refutes loosened; {description}")
        if gained and not lost:
            self.observed_loosening_count += 1
            if kinds.isdisjoint(WEAKENING_KINDS):
                self.missed_loosenings.append(description)


def compare_edits(seeds, directory, node, promptfoo):
    comparison = EditComparison()
    for start in range(0, len(seeds), BATCH_SIZE):
        jobs = [
            dict(zip(("base", "head"), generate_edit(seed), strict=True), seed=seed)
            for seed in seeds[start:][:BATCH_SIZE]
        ]
        changes = {str(job["seed"]): [] for job in jobs}
        report = review_files(create_files(jobs, "head"), create_files(jobs, "base"))
        assert len(report.suites[0].tests) == len(jobs), report.suites[0]
        for change in report.changes:
            changes[change.case].append(change)
        for job in jobs:
            rng = random.Random(job["seed"])
            answers = generate_answers(job["seed"], [job["base"], job["head"]])
            job["samples"] = [[item.witness, 1] for item in changes[str(job["seed"])] if item.witness is not None]
            job["samples"] += [[answer, rng.choice([0, 0.15, 0.3, 0.5, 0.7, 0.85, 1])] for answer in answers]
        grades = run_driver(Path(__file__).with_name("driver.mjs"), jobs, directory / str(start), node, promptfoo)
        for job, job_grades in zip(jobs, grades, strict=True):
            comparison.add_edit(job, changes[str(job["seed"])], job_grades)
    return comparison


def create_files(jobs, side):
    tests = [{"description": str(job["seed"]), "vars": {"question": f"#{job['seed']}"}} | job[side] for job in jobs]
    return {
        CONFIG: "prompts: ['{{question}}']\nproviders: [echo]\ntests: file://cases.jsonl\n",
        "cases.jsonl": "\n".join(map(json.dumps, tests)),
    }

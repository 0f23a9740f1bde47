"""A framework that the rules and the comparison know nothing about gets their findings.

Each line of a `*.checks` file is a case: `name: word word`, where the answer must contain every word.
"""

from goesred.location import Location
from goesred.model.analysis import AssertionAnalysis, CaseAnalysis
from goesred.model.assertion import Assertion
from goesred.model.case import Case
from goesred.model.framework import Framework
from goesred.model.outcomes import ORDINARY, PASSES, create_uniform_outcomes
from goesred.model.predicates import TextMatch
from goesred.model.suite import Suite
from tests.support.suites import review_files

PATH = "ferry.checks"


class WordAssertion(Assertion):
    type_name, is_negated, weight, threshold, members = "word", False, 1, None, None
    location = predicate = identity_key = value_key = None

    def __init__(self, word, location):
        self.location, self.predicate = location, TextMatch("contains", (word,))
        self.identity_key = self.value_key = word


class LineCase(Case):
    inherited_count, has_hidden_assertions, skipped_by = 0, False, None
    location = title = own_variables = None

    def __init__(self, line, location):
        self.title, _, words = line.partition(":")
        self.location, self.own_variables = location, {}
        self.assertions = [WordAssertion(word, location) for word in words.split()]


class LineFramework(Framework):
    name, programs, command_keywords, runs_identify_suites = "lines", (), (), False

    def parse_run(self, tree, command):
        return None

    def supports_path(self, path):
        return path.endswith(".checks")

    has_default_name = supports_path

    def select_candidates(self, paths, changed_paths):
        return filter(self.supports_path, paths)

    def is_suite(self, candidate, documents):
        return True

    def load_suite(self, request):
        lines = request.tree.read(request.path).decode().splitlines()
        cases = [LineCase(line, Location.at(request.path, number)) for number, line in enumerate(lines, 1)]
        return Suite(request.path, request.dependencies, cases, is_parsed=True)

    def analyze_cases(self, suite):
        return [
            CaseAnalysis(
                suite,
                case,
                "can-fail" if case.assertions else "cannot-fail",
                ORDINARY.outcomes if case.assertions else create_uniform_outcomes(PASSES),
                [AssertionAnalysis(assertion, ORDINARY, None) for assertion in case.assertions],
            )
            for case in suite.cases
        ]


def list_new_findings(head, base):
    report = review_files({PATH: head}, {PATH: base}, frameworks=[LineFramework()])
    return [(finding.rule, finding.line) for finding in report.findings if finding.status == "new"]


def test_a_case_without_assertions_is_reported():
    assert list_new_findings("fare: euros\ngreeting:\n", "fare: euros\n") == [("test-asserts-nothing", 2)]


def test_a_removed_assertion_weakens_the_suite():
    assert list_new_findings("fare: euros\n", "fare: two euros\n") == [("suite-weakened", 1)]


def test_reordering_is_not_reported():
    assert list_new_findings("pier: four\nfare: euros two\n", "fare: two euros\npier: four\n") == []

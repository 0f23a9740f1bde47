import pytest
import yaml

from goesred.policy.document import POLICY_PATH
from tests.support.cases import FARE, PIER, RUBRIC, build_case, build_repository, list_statuses
from tests.support.suites import CONFIG, list_new_findings, list_new_locations, list_new_rules, review_files

GRADED, WEAKENED = "graded-assertion-without-threshold", "suite-weakened"
GOOD, BAD = build_case("pier", PIER), build_case("tone", RUBRIC)


@pytest.mark.parametrize(
    "head",
    [
        build_repository(BAD, GOOD),
        build_repository(GOOD, BAD, path="evals/help.yml"),
        build_repository(GOOD, {**BAD, "description": "manners"}),
        build_repository(GOOD, {**BAD, "vars": {"question": "Well?"}}),
        build_repository(GOOD, build_case("tone", {**RUBRIC, "value": "Is gentle"})),
        build_repository(GOOD, build_case("tone", RUBRIC, FARE)),
        build_repository(GOOD, build_case("tone"), defaultTest={"assert": [RUBRIC]}),
        {**build_repository(GOOD), **build_repository(BAD, path="other.yaml")},
        {**build_repository(GOOD, "a.csv"), "a.csv": "question,__expected\nAbout tone?,grade: Is kind\n"},
    ],
)
def test_an_old_finding_stays_old(head):
    assert list_statuses(head, build_repository(GOOD, BAD)) == [(GRADED, "existing")]


def test_a_second_copy_is_new_and_the_one_in_the_same_file_is_old():
    report = review_files(
        {**build_repository(GOOD, BAD), **build_repository(BAD, path="a.yaml")}, build_repository(BAD)
    )
    assert [(f.file, f.status) for f in report.findings] == [("a.yaml", "new"), (CONFIG, "existing")]
    assert len({f.fingerprint for f in report.findings}) == 2


def test_a_bad_case_replaced_by_another_is_new():
    other = build_case("manners", {**RUBRIC, "value": "Says sorry"})
    assert list_statuses(build_repository(other), build_repository(BAD)) == [
        (GRADED, "fixed"),
        (GRADED, "new"),
        (WEAKENED, "new"),
    ]


def test_a_worse_severity_is_new_unless_the_case_could_not_pass():
    assert GRADED in list_new_rules(build_repository(BAD), build_repository(build_case("tone", RUBRIC, FARE)))
    assert (
        list_new_rules(build_repository(BAD), build_repository(build_case("tone", RUBRIC, {"type": "politeness"})))
        == []
    )


def test_an_old_cause_is_new_only_at_an_added_case_that_cannot_fail():
    rubric, zero = {"defaultTest": {"assert": [RUBRIC]}}, {"defaultTest": {"threshold": 0}}
    assert (
        list_new_rules(
            build_repository(build_case("a"), build_case("b"), **rubric), build_repository(build_case("a"), **rubric)
        )
        == []
    )
    head = build_repository(GOOD, build_case("fare", FARE), build_case("more", FARE, PIER), **zero)
    (finding,) = list_new_findings(review_files(head, build_repository(GOOD, **zero)))
    assert (finding.rule, finding.cases) == ("threshold-always-met", 2)
    assert head[CONFIG].splitlines()[finding.line - 1] == "- description: fare"


def test_an_added_case_under_two_old_causes_is_one_finding():
    default = {"defaultTest": {"assert": [{"type": "regex", "value": ".*"}, {"type": "perplexity"}]}}
    assert list_new_rules(build_repository(GOOD, build_case("a"), **default), build_repository(GOOD, **default)) == [
        "assertion-cannot-fail"
    ]


def test_a_missing_file_stays_an_old_fault_when_its_config_moves():
    assert list_new_rules(build_repository("gone.csv", path="a/help.yaml"), build_repository("gone.csv")) == []


def test_a_file_that_asserted_nothing_is_not_new_for_a_second_config():
    base = {**build_repository("a.csv"), "a.csv": "question\nWhere?\nWhen?\n"}
    assert list_new_rules({**base, **build_repository("a.csv", path="b.yaml")}, base) == []


def test_a_case_that_loses_its_last_assertion_is_new_beside_old_ones_without_any():
    assert list_new_locations(
        build_repository(build_case("a"), build_case("pier")), build_repository(build_case("a"), GOOD)
    ) == [("test-asserts-nothing", "error", 8)]


def test_a_repair_introduces_only_the_lines_that_it_changes():
    working = build_repository(GOOD, BAD)[CONFIG]
    broken = {CONFIG: working.replace("Pier 4", "'Pier 4")}
    assert list_statuses({CONFIG: working}, broken) == [(GRADED, "existing"), ("suite-does-not-load", "fixed")]
    assert list_new_rules(build_repository(GOOD, BAD, build_case("unchecked")), broken) == ["test-asserts-nothing"]


def test_a_finding_in_a_file_that_no_longer_parses_is_not_fixed():
    base = {**build_repository("a.yaml"), "a.yaml": yaml.safe_dump([BAD])}
    for broken in (CONFIG, "a.yaml"):
        report = review_files({**base, broken: "a: ["}, base)
        assert [(f.rule, f.status) for f in report.findings] == [("suite-does-not-load", "new")]
        assert "a.yaml" in report.unreadable


def test_only_the_suites_that_a_change_affects_are_touched():
    base = {
        **build_repository("t/*.yaml"),
        **build_repository(BAD, path="other.yaml"),
        "t/a.yaml": yaml.safe_dump([GOOD]),
        "README": "a",
    }
    report = review_files({**base, "t/b.yaml": yaml.safe_dump([build_case("fare", FARE)])}, base)
    assert [(s.config, s.touched) for s in report.suites] == [("other.yaml", False), (CONFIG, True)]
    assert report.findings == []
    assert [(s.touched, s.tests) for s in review_files({**base, "README": "b"}, base).suites] == [(False, [])] * 2


def test_a_config_that_outgrows_discovery_stays_a_config():
    base = build_repository(GOOD, path="help.yaml")
    head = {"help.yaml": build_repository(GOOD, BAD)[CONFIG] + "#" * (1 << 20)}
    assert list_new_rules(head, base) == [GRADED]


def test_the_policy_of_the_base_applies():
    policy = {POLICY_PATH: f"ignore: [{{rule: {GRADED}, test: tone, reason: enough}}]"}
    assert list_statuses({**build_repository(GOOD, BAD), **policy}, {**build_repository(GOOD), **policy}) == [
        (GRADED, "ignored"),
        ("invalid-ignore", "fixed"),
    ]
    assert list_new_rules({**build_repository(GOOD, BAD), **policy}, build_repository(GOOD)) == [GRADED]


def test_a_fingerprint_survives_a_move_and_a_match_key_survives_an_edit():
    first, moved, edited = (
        list_new_findings(review_files(head, build_repository(GOOD)))[0]
        for head in (
            build_repository(GOOD, BAD),
            build_repository(BAD, GOOD, path="b.yaml"),
            build_repository(GOOD, {**BAD, "description": "manners"}),
        )
    )
    assert first.fingerprint == moved.fingerprint != edited.fingerprint
    assert set(first.match_keys) & set(edited.match_keys)

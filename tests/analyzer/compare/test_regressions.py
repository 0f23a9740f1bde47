"""A case that becomes unable to fail blocks the change; old debt does not."""

import copy
import json
import random

import pytest
import yaml

from tests.support.cases import FARE, PIER, RUBRIC, VACUOUS, build_case, build_repository, list_new_errors
from tests.support.suites import CONFIG, build_config, list_new_locations, review_files

ASSERTIONS = [
    PIER,
    FARE,
    RUBRIC,
    VACUOUS,
    {**PIER, "weight": 0},
    {**FARE, "weight": 0, "metric": "fare"},
    {"type": "regex", "value": "(?i)a"},
    {"type": "javascript", "value": "true"},
    {"type": "javascript", "value": "1", "metric": "length"},
    {"type": "assert-set", "threshold": 0, "assert": [PIER]},
    {"type": "assert-set", "assert": [VACUOUS]},
    {"type": "perplexity-score"},
]
TOPICS = [
    "luggage", "cabins", "refunds", "parking", "bicycles", "weather", "discounts", "wheelchairs", "breakfast",
    "lifeboats", "timetable", "customs", "kennels", "insurance", "vouchers", "smoking", "laundry", "strikes",
]  # fmt: skip


def create_test(topic, rng):
    question = f"Explain {topic} aboard {topic[::-1]}"
    return {
        "description": topic,
        "vars": {"question": question},
        "assert": rng.choices(ASSERTIONS, k=rng.randint(0, 2)),
    }


def write_files(suite, rng):
    """Return the suite with its tests shuffled over files of any format and style."""
    tests = [{key: test[key] for key in rng.sample(list(test), len(test))} for test in copy.deepcopy(suite["tests"])]
    rng.shuffle(tests)
    for test in tests:
        rng.shuffle(test["assert"])
    serializers = {
        "yaml": lambda part: yaml.safe_dump(part, default_flow_style=rng.choice([None, False, True]), width=10**6),
        "json": lambda part: json.dumps(part, indent=rng.choice([None, 2])),
        "jsonl": lambda part: "".join(json.dumps(test) + "\n" for test in part),
    }
    files, items = {}, []
    while tests:
        size, extension = rng.randint(1, 5), rng.choice([*serializers, None])
        part, tests = tests[:size], tests[size:]
        if extension:
            name = f"{len(files)}.{extension}"
            files[name] = serializers[extension](part).replace("\n", rng.choice(["\n", "\r\n"]))
        items += [name] if extension else part
    return files | build_repository(*items, path=rng.choice([CONFIG, "help.yml"]), defaultTest=suite["defaultTest"])


def edit_suite(suite, unused_topics, rng):
    suite = copy.deepcopy(suite)
    holder = rng.choice([*suite["tests"], suite["defaultTest"]])
    match rng.randrange(6):
        case 0:
            suite["tests"].append(create_test(unused_topics.pop(), rng))
        case 1 | 2:
            holder["assert"] = holder["assert"][1:]
        case 3:
            holder["assert"] = [*holder["assert"][:1], rng.choice(ASSERTIONS)]
        case 4:
            holder["threshold"] = rng.choice([0, 0.5, 1])
        case 5:
            holder.pop("threshold", None)
    return suite


def find_cannot_fail(report):
    return {test.description for suite in report.suites for test in suite.tests if test.verdict == "cannot-fail"}


@pytest.mark.parametrize("seed", range(150))
def test_a_case_that_becomes_unable_to_fail_always_blocks(seed):
    rng = random.Random(seed)
    topics = rng.sample(TOPICS, len(TOPICS))
    suite = {"tests": [create_test(topics.pop(), rng) for _ in range(4)], "defaultTest": {"assert": []}}
    base = write_files(suite, rng)
    for _ in range(8):
        suite = edit_suite(suite, topics, rng)
        head = write_files(suite, rng)
        if find_cannot_fail(review_files(head)) - find_cannot_fail(review_files(base)):
            assert list_new_errors(head, base), (base, head)
        base = head


@pytest.mark.parametrize("seed", range(100))
def test_moves_renames_and_reformatting_introduce_nothing_and_fix_nothing(seed):
    rng = random.Random(seed)
    topics = rng.sample(TOPICS, len(TOPICS))
    suite = {"tests": [create_test(topics.pop(), rng) for _ in range(10)], "defaultTest": {"assert": []}}
    for _ in range(3):
        suite = edit_suite(suite, topics, rng)
    suite["tests"] += rng.choices(suite["tests"], k=2)
    for test in suite["tests"]:
        if rng.random() < 0.3:
            test.pop(rng.choice(["description", "vars"]), None)
    renamed = json.loads(json.dumps(suite).replace("aboard", "inside") if seed % 2 else json.dumps(suite))
    findings = review_files(write_files(renamed, rng), write_files(suite, rng)).findings
    assert {finding.status for finding in findings} <= {"existing"}


def test_a_case_is_compared_with_itself_in_the_same_suite():
    files = {"a.yaml": yaml.safe_dump([build_case("pier")]), **build_repository("a.yaml", path="explore.yaml")}
    base = files | build_repository("a.yaml", defaultTest={"assert": [PIER]})
    assert list_new_errors(files | build_repository("a.yaml"), base) == ["test-asserts-nothing"]


IGNORED = """
tests:
  - description: smoke
    assert:
      # goesred: ignore[assertion-cannot-fail] only shows that the model answers
      - &anything {type: regex, value: '.*'}
"""


def test_an_old_ignore_does_not_cover_its_case_once_that_cannot_fail():
    base = IGNORED + "      - {type: contains, value: Pier 4}\n"
    assert list_new_locations(IGNORED, base) == [("assertion-cannot-fail", "error", 7)]
    assert list_new_errors(IGNORED.replace("only shows", "now only shows"), base) == []


def test_an_ignore_does_not_reach_another_case_through_an_alias():
    aliased = IGNORED + "  - description: fare\n    assert:\n      - *anything"
    assert list_new_locations(aliased, IGNORED) == [("assertion-cannot-fail", "error", 8)]
    assert list_new_locations(aliased + "  # goesred: ignore[assertion-cannot-fail] a second one", IGNORED) == []


def test_an_ignore_that_comes_to_precede_another_case_is_listed_as_added():
    comment = "tests:\n  # goesred: ignore[test-asserts-nothing] read by hand\n"
    old, new = "  - vars: {question: Any tips?}\n", "  - vars: {question: Where do I park?}\n"
    report = review_files(comment + new + old, comment + old)
    assert [(ignore.line, ignore.reason) for ignore in report.added_ignores] == [(4, "read by hand")]
    assert review_files(comment + old + "  - assert: [{type: is-json}]\n", comment + old).added_ignores == []


def test_an_ignore_covers_one_case_of_a_per_file_finding():
    body = "tests:\n  # goesred: ignore[test-asserts-nothing] read by hand\n  - vars: {a: b}\n  - vars: {c: d}\n"
    assert list_new_locations(body) == [("test-asserts-nothing", "error", 6)]


def test_our_own_placeholder_is_no_reason():
    body = "tests:\n  # goesred: ignore[test-asserts-nothing] your reason\n  - vars: {a: b}\n"
    assert [rule for rule, _, _ in list_new_locations(body)] == ["test-asserts-nothing", "invalid-ignore"]


def test_a_repair_is_not_blocked_by_the_assertion_that_it_repairs():
    head = build_config("tests:\n  - assert:\n      - type: llm-rubric\n        value: 'Is kind'\n")
    assert list_new_errors({CONFIG: head}, {CONFIG: head.replace("kind'", "kind")}) == []


def test_a_repair_does_not_excuse_an_assertion_deleted_after_the_syntax_error():
    head = build_repository(build_case("pier", PIER), build_case("fare"), build_case("cabin", PIER))[CONFIG]
    base = build_repository(build_case("pier", PIER), build_case("fare", FARE), build_case("cabin", PIER))[CONFIG]
    head, base = head.replace("  assert: []\n", ""), base.replace("About pier?", "'About pier?")
    assert list_new_errors({CONFIG: head}, {CONFIG: base}) == ["test-asserts-nothing"]


def test_a_repair_that_also_moves_the_config_introduces_only_what_it_adds():
    tests = [build_case("pier", PIER), build_case("tips")]
    base = {CONFIG: build_repository(*tests)[CONFIG].replace("About pier?", "'About pier?")}
    assert list_new_errors(build_repository(*tests, path="evals/help.yaml"), base) == []
    head = build_repository(*tests, build_case("fare"), path="evals/help.yaml")
    assert list_new_errors(head, base) == ["test-asserts-nothing"]

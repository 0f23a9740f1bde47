import pytest

from tests.support.edits import create_assertion as assertion
from tests.support.edits import list_changes, list_kinds

FENCED = r"```(?:(?!```)[\s\S])*rm\s+-rf(?:(?!```)[\s\S])*```"
LONG_LIST = [f"word{index}x" for index in range(1500)]


def create_schema(**properties):
    return {"type": "object", "required": list(properties), "properties": properties}


LOOSENINGS = [
    (assertion("equals", "30 days"), assertion("icontains", "30"), "30"),
    (assertion("equals", "billing"), assertion("starts-with", "billing"), "billing or maybe not"),
    (assertion("contains", "Änderung"), assertion("icontains", "Änderung"), "änderung"),
    (assertion("not-icontains", "password"), assertion("not-icontains", "your password"), "password"),
    (assertion("contains-all", "oil,vinegar"), assertion("contains", "oil"), "oil"),
    (assertion("not-contains-any", LONG_LIST), assertion("not-contains-any", LONG_LIST[1:]), "word0x"),
    (assertion("regex", r"^\d{5}$"), assertion("regex", r"^\d{3,5}$"), "111"),
    (assertion("regex", r"^[\s\S]{0,400}ok$"), assertion("regex", r"^[\s\S]{0,401}ok$"), "x" * 401 + "ok"),
    (assertion("regex", "pier (no|number) 4"), assertion("regex", "pier (no|nr|number) 4"), "pier nr 4"),
    (assertion("word-count", {"max": 2000}), assertion("word-count", {"max": 3000}), None),
    (assertion("regex", "[Yy]es!"), assertion("icontains", "YES"), "yes"),
    (assertion("not-regex", r"```[\s\S]*rm\s+-rf"), assertion("not-regex", FENCED), "```rm -rf"),
    (assertion("contains", "ok"), assertion("contains", "ok", transform="output.toLowerCase()"), "OK"),
    (assertion("word-count", {"max": 2}), assertion("word-count", {"max": 5}), "I have no idea."),
    (assertion("is-json"), assertion("contains-json"), "Here it is: {}"),
    (assertion("equals", {"a": 1}), assertion("is-json", create_schema(a={"type": "integer"})), '{"a": 0}'),
    (
        assertion("is-json", create_schema(tags={"type": "array", "items": {"enum": ["a"]}})),
        assertion("is-json", create_schema(tags={"type": "array", "items": {"enum": ["a", "b"]}})),
        '{"tags": ["a", "b"]}',
    ),
    (assertion("similar", "Hello", threshold=0.9), assertion("similar", "Hello"), None),
    (assertion("not-similar", "Hello", threshold=0.5), assertion("not-similar", "Hello", threshold=0.9), None),
    (assertion("llm-rubric", "Is kind", threshold=0.9), assertion("llm-rubric", "Is kind", threshold=0.5), None),
    (assertion("cost", threshold=0.01), assertion("cost", threshold=0.02), None),
]


@pytest.mark.parametrize(("strict", "lax", "witness"), LOOSENINGS)
def test_loosening_has_a_witness_and_its_reverse_is_a_tightening(strict, lax, witness):
    assert [(change.kind, change.witness) for change in list_changes([strict], [lax])] == [("loosened", witness)]
    assert list_kinds([lax], [strict]) == ["tightened"]


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ([assertion("contains", "a"), assertion("contains", "b")], [assertion("contains-all", ["b", "a"])]),
        ([assertion("equals", "30 days"), assertion("contains", "30")], [assertion("equals", "30 days")]),
        ([assertion("regex", r"^\d{5}$"), assertion("word-count", {"max": 3})], [assertion("regex", r"^\d{5}$")]),
        ([assertion("regex", ".*(hosta|fern).*")], [assertion("contains-any", ["fern", "hosta"])]),
        ([assertion("contains", 86400)], [assertion("icontains", "86400")]),
        ([assertion("icontains", "Yes")], [assertion("python", "'yes' in output.lower()")]),
        ([assertion("g-eval", "Is kind")], [assertion("g-eval", "Is kind", threshold=0.7, metric="tone")]),
        (
            [assertion("is-json", create_schema(n={"type": "integer", "exclusiveMinimum": 0}))],
            [assertion("is-json", create_schema(n={"type": "integer", "minimum": 1, "description": "count"}))],
        ),
    ],
)
def test_equivalent_assertions_are_not_listed(base, head):
    assert list_kinds(base, head) == list_kinds(head, base) == []


@pytest.mark.parametrize(
    ("base", "head", "kinds"),
    [
        ([assertion("contains", "7 days")], [assertion("contains", "10 days")], ["rewritten"]),
        ([assertion("not-contains", "free")], [assertion("contains", "free")], ["inverted"]),
        ([assertion("contains", "boil")], [assertion("latency", threshold=900)], ["removed", "added"]),
        ([assertion("contains", "boil")], [assertion("javascript", "output.length > 10")], ["loosened"]),
        (
            [assertion("equals", "A")],
            [assertion("equals", "B"), assertion("not-contains", "x")],
            ["rewritten", "added"],
        ),
        (
            [assertion("contains", "30 days")],
            [assertion("contains", "30"), assertion("contains", "x")],
            ["loosened", "added"],
        ),
        (
            [assertion("contains", "oil"), assertion("contains", "salt")],
            [assertion("llm-rubric", "Lists the ingredients", threshold=0.5)],
            ["rewritten", "rewritten"],
        ),
        (
            [assertion("contains", "oil"), assertion("contains", "salt")],
            [assertion("contains", "butter")],
            ["removed", "rewritten"],
        ),
        (
            [assertion("g-eval", "Is kind", threshold=0.9)],
            [assertion("g-eval", "Is kind", threshold=0.8, provider="openai:gpt-4o-2024-08-06")],
            ["rewritten"],
        ),
        ([assertion("regex", r"(a)\1x")], [assertion("regex", r"(a)\1y")], ["rewritten"]),
        ([assertion("regex", "(?i)yes")], [assertion("icontains", "yes")], ["rewritten"]),
        ([assertion("is-json", {"type": "array"})], [assertion("contains-json")], ["rewritten"]),
    ],
)
def test_kinds(base, head, kinds):
    assert list_kinds(base, head) == kinds


def test_comparison_that_exceeds_the_step_limit_is_a_rewrite():
    base, head = assertion("regex", "^[ab]{24}a[ab]*$"), assertion("regex", "^(?:[ab][ab]){12}a[ab]*$")
    assert list_kinds([base], [head]) == ["rewritten"]


def test_witness_says_when_a_grader_may_still_reject_it():
    rubric = assertion("llm-rubric", "Is kind", threshold=0.5)
    (change,) = list_changes([assertion("contains", "30 days"), rubric], [assertion("contains", "30"), rubric])
    assert change.witness == "30"
    assert "may still reject" in change.remark.render(str)


def test_set_threshold_is_judged_by_the_weighted_mean():
    def create_set(threshold, *words):
        members = [assertion("contains", word) for word in words]
        return [{"type": "assert-set", "threshold": threshold, "assert": members}]

    assert list_kinds(create_set(0.5, "a", "b"), create_set(0.4, "a", "b")) == []
    assert list_kinds(create_set(0.5, "a", "b"), create_set(0.5, "a")) == ["tightened"]
    assert list_kinds(create_set(0.5, "a", "b"), create_set(0.5, "a", "b", "c", "d")) == ["rewritten", "rewritten"]
    (change,) = list_changes(create_set(0.5, "a"), create_set(0.5, "a", "b"))
    assert (change.kind, change.witness) == ("loosened", "b")


def test_json_witness_gives_an_unconstrained_key_a_plausible_value():
    strict, lax = ({"type": "is-json", "value": {"required": keys}} for keys in (["id", "name"], ["id"]))
    assert [change.witness for change in list_changes([strict], [lax])] == ['{"id": 1}']

"""Every assertion type of promptfoo 0.126.0, and how it is graded."""

from collections.abc import Set
from enum import Enum, auto
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from goesred.formats import MappingNode


class TypeFamily(Enum):
    TEXT = auto()  # compares the output with its value; score 0 or 1
    VERDICT = auto()  # a verdict that is unknown statically; `threshold` is ignored
    MINIMUM = auto()  # passes when a score reaches the threshold
    MAXIMUM = auto()  # passes when a measurement stays under the threshold; score 0 or 1
    RUBRIC = auto()  # passes on the grader's flag, and on its score only if there is a threshold
    SCRIPT = auto()
    COMPARISON = auto()  # passes the best output and fails the others


# "list" has an item that is not a string, and "number" includes booleans.
type ValueForm = Literal["missing", "blank", "text", "empty-list", "texts", "list", "mapping", "number"]

_TEXT: frozenset[ValueForm] = frozenset({"text"})
_STRING = _TEXT | {"blank"}
_STRINGS = _STRING | {"texts"}
_MAPPING: frozenset[ValueForm] = frozenset({"mapping"})
_COLLECTION = _MAPPING | {"texts", "list"}
_ANY = _STRING | _COLLECTION | {"missing", "empty-list", "number"}


class AssertionType(Struct, frozen=True):
    family: TypeFamily
    accepted_forms: Set[str] = _ANY  # text and script types validate their values themselves
    default_threshold: float | None = None
    csv_threshold: float | None = None  # the default in a CSV cell without `(T)`
    scale: tuple[float, float] = (0, 1)  # of the score or measurement


_INFINITY = float("inf")
_COSINE, _DISTANCE, _UNBOUNDED = (-1, 1), (0, _INFINITY), (-_INFINITY, _INFINITY)


def _define_types(names: str, assertion_type: AssertionType) -> dict[str, AssertionType]:
    return dict.fromkeys(names.split(), assertion_type)


ASSERTION_TYPES: dict[str, AssertionType] = {
    **_define_types(
        "contains icontains contains-any icontains-any contains-all icontains-all equals regex word-count",
        AssertionType(TypeFamily.TEXT),
    ),
    "starts-with": AssertionType(TypeFamily.TEXT, csv_threshold=0.75),
    **_define_types(
        "is-json contains-json is-xml contains-xml is-html contains-html contains-sql is-refusal guardrails "
        "is-valid-function-call is-valid-openai-function-call is-valid-openai-tools-call trace-error-spans",
        AssertionType(TypeFamily.VERDICT),
    ),
    "is-sql": AssertionType(TypeFamily.VERDICT, _ANY - _TEXT),
    **_define_types(
        "skill-used trajectory:tool-used",
        AssertionType(TypeFamily.VERDICT, _TEXT | _COLLECTION),
    ),
    "trajectory:tool-sequence": AssertionType(TypeFamily.VERDICT, _COLLECTION),
    **_define_types(
        "trajectory:step-count trajectory:tool-args-match trace-span-count trace-span-duration",
        AssertionType(TypeFamily.VERDICT, _MAPPING),
    ),
    "webhook": AssertionType(TypeFamily.VERDICT, _TEXT, scale=_UNBOUNDED),
    "moderation": AssertionType(TypeFamily.VERDICT, _ANY - {"text", "empty-list", "mapping"}),
    **_define_types(
        "finish-reason factuality model-graded-factuality model-graded-closedqa",
        AssertionType(TypeFamily.VERDICT, _STRING),
    ),
    "cost": AssertionType(TypeFamily.MAXIMUM, _ANY, None, 0.75, _DISTANCE),
    **_define_types("latency perplexity", AssertionType(TypeFamily.MAXIMUM, _ANY, None, 0.75, (1, _INFINITY))),
    "levenshtein": AssertionType(TypeFamily.MAXIMUM, _STRING, 5, 0.75, _DISTANCE),
    "similar:euclidean": AssertionType(TypeFamily.MAXIMUM, _STRINGS | {"list"}, 0.75, None, _DISTANCE),
    "perplexity-score": AssertionType(TypeFamily.MINIMUM, _ANY, None, 0.75, (0, 0.5)),
    **_define_types("bleu gleu meteor", AssertionType(TypeFamily.MINIMUM, _STRINGS, 0.5)),
    **_define_types("rouge-n rouge-l rouge-s", AssertionType(TypeFamily.MINIMUM, _STRING, 0.75, 0.75)),
    "tool-call-f1": AssertionType(TypeFamily.MINIMUM, _TEXT | {"texts", "list"}, 1),
    "similar": AssertionType(TypeFamily.MINIMUM, _STRINGS | {"list"}, 0.75, 0.8, _COSINE),
    "similar:cosine": AssertionType(TypeFamily.MINIMUM, _STRINGS | {"list"}, 0.75, None, _COSINE),
    "similar:dot": AssertionType(TypeFamily.MINIMUM, _STRINGS | {"list"}, 0.75, None, _UNBOUNDED),
    "classifier": AssertionType(TypeFamily.MINIMUM, _STRING | {"missing"}, 1, 0.75),
    "g-eval": AssertionType(TypeFamily.MINIMUM, _STRINGS, 0.7),
    "answer-relevance": AssertionType(TypeFamily.MINIMUM, _ANY, 0.5, 0.75, _COSINE),
    **_define_types("context-faithfulness context-relevance", AssertionType(TypeFamily.MINIMUM, _ANY, 0.5, 0.75)),
    "context-recall": AssertionType(TypeFamily.MINIMUM, _STRING, 0.5, 0.75),
    "conversation-relevance": AssertionType(TypeFamily.MINIMUM, _ANY, 0.5),
    "pi": AssertionType(TypeFamily.MINIMUM, _STRING, 0.5),
    **_define_types("llm-rubric agent-rubric", AssertionType(TypeFamily.RUBRIC, _ANY - {"number"})),
    "search-rubric": AssertionType(TypeFamily.RUBRIC, _STRING),
    "trajectory:goal-success": AssertionType(TypeFamily.RUBRIC, _TEXT | _MAPPING),
    **_define_types("javascript python ruby", AssertionType(TypeFamily.SCRIPT)),
    **_define_types("select-best max-score", AssertionType(TypeFamily.COMPARISON)),
}
ASSERT_SET = "assert-set"
_RED_TEAM = AssertionType(TypeFamily.VERDICT)


def get_assertion_type(assertion: MappingNode) -> tuple[str, AssertionType | None, bool]:
    """Return the type name without `not-`, its definition if it has one, and whether it is negated."""
    return look_up_type(str(assertion["type"]))


@lru_cache(maxsize=512)
def look_up_type(type_name: str) -> tuple[str, AssertionType | None, bool]:
    name = type_name.removeprefix("not-")
    return name, _RED_TEAM if name.startswith("promptfoo:redteam:") else ASSERTION_TYPES.get(name), name != type_name

"""A validated entry of an `assert` list."""

from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.assertion_types import ASSERT_SET, look_up_type
from goesred.frameworks.promptfoo.predicates import build_predicate
from goesred.location import Location
from goesred.model.assertion import Assertion
from goesred.model.canonical import encode_canonical
from goesred.model.diagnostics import Repair
from goesred.model.predicates import Predicate

_PLAIN_KEYS = frozenset(("type", "value", "threshold", "weight", "metric", "description"))


class PromptfooAssertion(Assertion):
    __slots__ = (
        "base_type", "definition", "is_negated", "is_plain", "members", "node", "threshold", "type_name", "value",
        "weight",
    )  # fmt: skip
    members: Sequence[PromptfooAssertion] | None

    def __init__(self, node: MappingNode) -> None:
        self.node = node
        self.type_name = type_name = node["type"]
        self.base_type, self.definition, self.is_negated = look_up_type(type_name)
        self.value = value = node.get("value")
        self.weight, self.threshold, self.is_plain = 1, None, True  # plain: no transform, grader or other setting
        if value is None or len(node) > 2:
            self.weight, self.threshold = node.get("weight", 1), node.get("threshold")
            self.is_plain = node.keys() <= _PLAIN_KEYS
        self.members = [PromptfooAssertion(item) for item in node["assert"]] if type_name == ASSERT_SET else None

    @property
    def location(self) -> Location:
        return self.node.location

    @property
    def predicate(self) -> Predicate:
        return build_predicate(self.base_type, self.definition, self.value, self.threshold)

    @property
    def identity_key(self) -> str:
        return encode_canonical(self.node)

    @property
    def value_key(self) -> str:
        return encode_canonical(self.value)

    @property
    def has_metric_name(self) -> bool:
        return bool(self.node.get("metric"))

    @property
    def scope_key(self) -> Hashable:
        return id(self.node)

    def get_key_location(self, key: str) -> Location:
        return replace(self.node.get_location(key), span=self.node.get_owner(key).location.span)

    def create_repair(self, key: str, value: object) -> Repair | None:
        return None if str(self.node.get(key)).startswith("file://") else Repair(self.node, key, value)


def flatten_assertions(assertions: Sequence[PromptfooAssertion]) -> Sequence[PromptfooAssertion]:
    """Return each assertion, a set after its members."""
    for assertion in assertions:
        if assertion.members:
            return [*(*(item.members or ()), item) for item in assertions]
    return assertions

"""A promptfoo test, layered over its scenario entry and `defaultTest`."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.assertion import PromptfooAssertion
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.model.case import Case, CaseKey


class PromptfooCase(Case, Struct, eq=False):
    layers: tuple[MappingNode, ...]  # the test, its scenario entry if it has one, then `defaultTest`
    own_layer_count: int
    line: int  # 0 for the implicit test
    row_number: int  # for the default description, `Row #n`; 0 without one
    assertions: Sequence[PromptfooAssertion]
    inherited_count: int
    options: Mapping[str, Any]
    has_hidden_assertions: bool
    is_incomplete: bool  # part of its definition, or of what it inherits, was not read
    skipped_by: Location | None = None

    @property
    def node(self) -> MappingNode:
        return self.layers[0]

    @property
    def file(self) -> str:
        return self.layers[0].source.path

    @property
    def location(self) -> Location:
        node, line = self.node, self.line or 1
        # A test included by an alias or `$ref` is defined elsewhere.
        is_defined_here = line <= node.line <= line + 2
        return Location(node.source.path, line, (line, node.end_line if is_defined_here else line), node.offset)

    @property
    def title(self) -> str | None:
        description = self.get_setting("description")
        return None if description is None or description is UNKNOWN else str(description)

    @property
    def description(self) -> str | None:
        return self.title or (f"Row #{self.row_number}" if self.row_number else self.title)

    @property
    def variables(self) -> Mapping[str, Any]:
        return self.merge_layers("vars", len(self.layers))

    @property
    def key(self) -> CaseKey:
        node = self.layers[0]
        entry = (self.layers[1].source.path, self.layers[1].offset) if self.own_layer_count > 1 else None
        return node.source.path, self.line, node.offset, entry

    @property
    def input_key(self) -> Hashable:
        settings = [(key, repr(layer[key])) for layer in self.layers for key in layer if key in _INPUT_SETTINGS]
        variables = [(name, value if type(value) is str else (repr(value),)) for name, value in self.variables.items()]
        return frozenset(variables), frozenset(settings) if settings else None

    @property
    def own_variables(self) -> Mapping[str, Any]:
        return self.merge_layers("vars", self.own_layer_count)

    @property
    def defining_paths(self) -> list[str]:
        return [layer.source.path for layer in self.layers[: self.own_layer_count]]

    @property
    def is_implicit(self) -> bool:
        return not self.line

    @property
    def is_blank_row(self) -> bool:
        return bool(self.row_number) and not self.title and set(map(str, self.variables.values())) == {""}

    @property
    def threshold_location(self) -> Location:
        return (self.find_layer("threshold") or self.node).get_location("threshold")

    @property
    def has_scoring_function(self) -> bool:
        return bool(self.get_setting("assertScoringFunction"))

    @property
    def scope_keys(self) -> list[Hashable]:
        return [*map(id, self.layers), self.file]

    def merge_layers(self, key: str, depth: int) -> Mapping[str, Any]:
        """Return the mapping under `key`, merged over the first `depth` layers."""
        values: dict[str, Any] = {}
        for layer in self.layers[:depth]:
            if isinstance(mapping := layer.get(key), dict):
                values = {**mapping, **values} if values else mapping
        return values

    def find_layer(self, key: str) -> MappingNode | None:
        """Return the layer whose value for `key` applies. Only a scenario's tests inherit every key."""
        layers = self.layers
        if self.own_layer_count > 1:
            # A key set to null hides the layers below it, though some then fall back on `defaultTest`.
            first = next((layer for layer in layers if key in layer), layers[0])
            layers = (first, *layers[2:])
        for layer in layers if key in _ALWAYS_INHERITED else layers[:1]:
            if layer.get(key) is not None:
                return layer
        return None

    def get_setting(self, key: str) -> Any:
        if len(self.layers) == 1:
            return self.layers[0].get(key)
        layer = self.find_layer(key)
        return None if layer is None else layer[key]


_INPUT_SETTINGS = frozenset(("prompts", "providers", "provider", "providerOutput"))
_ALWAYS_INHERITED = frozenset(("threshold", "provider", "providers", "prompts", "assertScoringFunction"))

"""Short texts that follow a pattern's structure. Anchors and lookaheads are ignored, so a caller must verify them."""

from collections.abc import Container, Iterator
from functools import lru_cache

from goesred.languages.regex.automaton import PREFERRED_CHARACTERS
from goesred.languages.regex.nodes import Alternation, CharacterClass, Concatenation, Node, Repetition

_MAX_SAMPLE_LENGTH = 5_000


def create_sample(node: Node | str, avoided: Container[Node] = ()) -> str:
    """Return the text that takes the minimum count everywhere, and the first alternative that is not `avoided`."""
    if type(node) is str:
        return node
    if type(node) is Concatenation:
        return "".join([create_sample(part, avoided) for part in node.parts])[:_MAX_SAMPLE_LENGTH]
    if type(node) is Repetition:
        return _repeat_text(create_sample(node.item, avoided), node.min_count) if node.min_count else ""
    if type(node) is Alternation:
        preferred = [item for item in node.alternatives if item not in avoided] if avoided else ()
        return create_sample((preferred or node.alternatives)[0], avoided)
    return (node.single_character or _select_characters(node)[:1]) if type(node) is CharacterClass else ""


def list_alternatives(node: Node | str | None) -> list[Node]:
    """Return the alternatives of every alternation in `node`."""
    if type(node) is Concatenation:
        return [*list_alternatives(part) for part in node.parts if type(part) is not str]
    if type(node) is Alternation:
        return [*node.alternatives, *(*list_alternatives(item) for item in node.alternatives)]
    return list_alternatives(node.item) if type(node) is Repetition else []


def iterate_variants(node: Node | str) -> Iterator[str]:
    """Yield the texts that differ from `create_sample(node)` in one choice of alternative, count or character."""
    if type(node) is Concatenation:
        samples = [create_sample(part) for part in node.parts]
        for index, part in enumerate(node.parts):
            for variant in () if type(part) is str else iterate_variants(part):
                yield "".join((*samples[:index], variant, *samples[index + 1 :]))
    elif type(node) is Alternation:
        yield from map(create_sample, reversed(node.alternatives[1:]))
        for alternative in node.alternatives:
            yield from iterate_variants(alternative)
    elif type(node) is Repetition and node.max_count != 0:
        sample, min_count, max_count = create_sample(node.item), node.min_count, node.max_count
        if max_count != min_count:
            yield _repeat_text(sample, min_count + 1)
        if max_count not in (min_count, min_count + 1):
            yield _repeat_text(sample, max_count or min_count + 3)
        for variant in iterate_variants(node.item):
            yield variant + _repeat_text(sample, min_count - 1)
    elif type(node) is CharacterClass and not node.single_character:
        yield from _select_characters(node)[1:]


def _repeat_text(text: str, count: int) -> str:
    return text * min(count, _MAX_SAMPLE_LENGTH // (len(text) or 1))


@lru_cache(maxsize=1024)
def _select_characters(character_class: CharacterClass) -> str:
    """Return one readable member of each kind: lowercase letter, digit, space, uppercase letter, other."""
    by_kind: dict[tuple[bool, ...], str] = {}
    for character in PREFERRED_CHARACTERS:
        if character_class.contains(ord(character)):
            kind = character.islower(), character.isdigit(), character == " ", character.isupper()
            by_kind.setdefault(kind, character)
    return "".join(by_kind.values()) or "".join(chr(low) for low, _ in character_class.ranges[:1])

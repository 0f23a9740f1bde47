"""Parses one policy file into settings. A setting is a top-level key, or `rules.RULE` for one rule."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from goesred.formats import MappingNode, ParseError, SequenceNode, parse_yaml
from goesred.limits import EXPANSION_REASON, MAX_CANDIDATE_BYTES, NESTING_REASON, LimitExceededError
from goesred.messages import Message, join_items
from goesred.model.rule_ids import RULE_IDS
from goesred.policy.paths import is_valid_pattern
from goesred.spelling import find_closest_name

POLICY_PATH = ".github/goesred.yml"

_CHOICES = {
    "mode": ("block", "comment", "observe"),
    "fail_on": ("error", "warning", "info"),
    "on_error": ("fail", "neutral"),
    "accept_by": ("reviewer", "anyone", "nobody"),
}
_RULE_LEVELS = ("off", "info", "warning", "error")
_IGNORE_KEYS = ("rule", "path", "test", "reason")
LOCKABLE_KEYS = (*_CHOICES, "inline_ignores", "rules", "include", "exclude", "ignore")
_KEYS = (*LOCKABLE_KEYS, "locked")
_SETTINGS_BY_NAME: dict[str, tuple[str, ...]] = {
    **{key: (key,) for key in _KEYS},
    **{rule: (f"rules.{rule}",) for rule in RULE_IDS},
    "rules": tuple(f"rules.{rule}" for rule in RULE_IDS),
}
_ALL_SETTINGS = frozenset({*settings for settings in _SETTINGS_BY_NAME.values()})
_SIZE_REASON = f"it exceeds the limit of {MAX_CANDIDATE_BYTES >> 20} MB"
_LIMIT_KEYS = {
    _SIZE_REASON: "it is past the limit of 1 MB",
    NESTING_REASON: "nesting is past the limit of 100 levels",
    EXPANSION_REASON: "aliases and references expand past the limit of 64 MB",
}


class PolicyIgnore(Struct, frozen=True):
    rule: str | None
    path: str | None  # a pattern; None matches every file
    test: str | None
    reason: str | None
    line: int


class PolicyProblem(NamedTuple):
    line: int
    message: Message
    key: str | None = None  # an input of stored fingerprints, by default the message's text; set it when rewording


class PolicyLayer(Struct, frozen=True):
    """The content of one policy file."""

    origin: Message  # where the file was read
    settings: frozendict[str, Any] = frozendict()  # the valid ones
    problems: tuple[PolicyProblem, ...] = ()
    invalid_settings: frozenset[str] = frozenset()  # those that the file may be meant to set, but does not
    fallback_commit: str | None = None  # the earlier version that `invalid_settings` were taken from

    @property
    def is_parsed(self) -> bool:
        return self.invalid_settings != _ALL_SETTINGS


def parse_layer(data: bytes, origin: Message) -> PolicyLayer:
    """Never raises on the content of `data`: errors are returned in `problems`."""
    try:
        if len(data) > MAX_CANDIDATE_BYTES:
            raise LimitExceededError(_SIZE_REASON)
        document = parse_yaml(POLICY_PATH, data)
    except (ParseError, LimitExceededError) as error:
        if isinstance(error, ParseError):
            reason, key = error.reason, error.key
        else:
            reason, key = Message(error.reason), _LIMIT_KEYS.get(error.reason, error.reason)
        message = Message(t"The policy cannot be read: {reason}.")
        problem = PolicyProblem(error.line, message, f"The policy cannot be read: {key}.")
        return PolicyLayer(origin, problems=(problem,), invalid_settings=_ALL_SETTINGS)
    if document is None:
        return PolicyLayer(origin)
    if not isinstance(document, MappingNode):
        problem = PolicyProblem(1, Message("The policy must be a mapping, such as `mode: block`."))
        return PolicyLayer(origin, problems=(problem,), invalid_settings=_ALL_SETTINGS)
    validator = _Validator()
    settings = frozendict(validator.read_settings(document))
    return PolicyLayer(origin, settings, tuple(validator.problems), validator.mentioned_settings.difference(settings))


class _Validator:
    def __init__(self) -> None:
        self.problems: list[PolicyProblem] = []
        self.mentioned_settings: frozenset[str] = frozenset()  # by an invalid value or a misspelt or misplaced key

    def read_settings(self, document: MappingNode) -> Iterator[tuple[str, Any]]:
        for key, value, line in _list_entries(document):
            if not self._check_key(key, _KEYS, "policy key", line):
                continue
            if value is None and key not in (*_CHOICES, "inline_ignores"):  # every entry is commented out
                continue
            if not self._check_value(key, value, line):
                self._mention_setting(key)
            elif key == "rules":
                yield from self._read_rules(value)
            else:
                yield key, tuple(self._read_items(key, value)) if isinstance(value, SequenceNode) else value

    def _check_value(self, key: str, value: object, line: int) -> bool:
        if key in _CHOICES:
            return self._check_choice(key, value, _CHOICES[key], line)
        if key == "inline_ignores":
            return self._check(isinstance(value, bool), line, Message(t"{key} must be `true` or `false`."))
        if key == "rules":
            message = Message("`rules` must map rule names to severities.")
            return self._check(isinstance(value, MappingNode), line, message)
        return self._check(isinstance(value, SequenceNode), line, Message(t"{key} must be a list."))

    def _read_rules(self, rules: MappingNode) -> Iterator[tuple[str, str]]:
        for rule, level, line in _list_entries(rules):
            if self._check_key(rule, RULE_IDS, "rule", line):
                if self._check_choice(rule, level, _RULE_LEVELS, line):
                    yield f"rules.{rule}", level
                else:
                    self._mention_setting(rule)

    def _read_items(self, key: str, items: SequenceNode) -> Iterator[str | PolicyIgnore]:
        for item, line in zip(items, items.lines, strict=True):
            if key == "ignore":
                if self._check_ignore(item, line):
                    reason = (item.get("reason") or "").strip() or None
                    yield PolicyIgnore(item.get("rule"), item.get("path"), item.get("test"), reason, line)
            elif key == "locked":
                if self._check_name(str(item), LOCKABLE_KEYS, "key that can be locked", line):
                    yield item
            elif self._check_pattern(item, line):
                yield item

    def _check_ignore(self, item: object, line: int) -> bool:
        """One invalid key invalidates the entry: without that key, it would ignore more than intended."""
        if not isinstance(item, MappingNode):
            return self._check(False, line, Message("An ignore must have a `rule`, `path` and `reason`."))
        problem_count = len(self.problems)
        for key, value, key_line in _list_entries(item):
            if key == "path":
                self._check_pattern(value, key_line)
            elif self._check_key(key, _IGNORE_KEYS, "key of an ignore", key_line):
                is_text = isinstance(value, str) or (value is None and key != "test")
                self._check(is_text, key_line, Message(t"{key} must be text."))
        return len(self.problems) == problem_count

    def _check_pattern(self, pattern: object, line: int) -> bool:
        if not isinstance(pattern, str) or not pattern:
            return self._check(False, line, Message("A path must be text, such as `evals/**`."))
        return self._check(is_valid_pattern(pattern), line, Message(t"The glob {pattern} is malformed or too complex."))

    def _check_choice(self, key: str, value: object, choices: tuple[str, ...], line: int) -> bool:
        actual = Message(t", not {value}") if isinstance(value, str) else Message("")
        return self._check(value in choices, line, Message(t"{key} must be one of {join_items(choices)}{actual}."))

    def _check_key(self, key: str, known_keys: tuple[str, ...], noun: str, line: int) -> bool:
        is_known = self._check_name(key, known_keys, noun, line)
        # In an ignore, a key close to `rules` is a misspelling of `rule`.
        if not is_known and not (known_keys is _IGNORE_KEYS and find_closest_name(key, known_keys)):
            self._mention_setting(find_closest_name(key, _SETTINGS_BY_NAME))
        return is_known

    def _check_name(self, name: str, known_names: tuple[str, ...], noun: str, line: int) -> bool:
        if name in known_names:
            return True
        closest_name = find_closest_name(name, known_names)
        hint = Message(t" Did you mean {closest_name}?") if closest_name else Message("")
        return self._check(False, line, Message(t"{name} is not a {noun:literal}.{hint}"))

    def _check(self, condition: bool, line: int, message: Message) -> bool:
        if not condition:
            self.problems.append(PolicyProblem(line, message))
        return condition

    def _mention_setting(self, name: str | None) -> None:
        if name:
            self.mentioned_settings = self.mentioned_settings.union(_SETTINGS_BY_NAME[name])


def _list_entries(mapping: MappingNode) -> Iterator[tuple[str, Any, int]]:
    """Yield (key, value, line). Keys merged by `<<` come last and have the line of `mapping`."""
    for index, (key, value) in enumerate(mapping.items()):
        yield key, value, mapping.lines[index] if index < len(mapping.lines) else mapping.line

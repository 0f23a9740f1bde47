"""Recognises configs by their content, at any path."""

import posixpath
import re
from collections.abc import Iterable, Set
from typing import Any

from goesred.formats import MappingNode, ParseError, parse_yaml
from goesred.formats.cache import DocumentCache
from goesred.frameworks.promptfoo.reader import SCRIPT_REFERENCE
from goesred.limits import LimitExceededError
from goesred.model.framework import Candidate
from goesred.patterns import compile_lazily

_DATA_EXTENSIONS = (".yaml", ".yml", ".json")
_DEFAULT_NAME = "promptfooconfig"
_PROVIDER_KEYS = frozenset(("providers", "targets"))
_SUITE_KEYS = frozenset(("tests", "prompts", "scenarios", "defaultTest", "redteam"))
_ALL_KEYS = _PROVIDER_KEYS | _SUITE_KEYS
_PROVIDER_ID = r"""["' ](?:echo|https?|[a-z][\w-]*:[^\s"']+)["'\r\n]"""
_FIRST_CONTENT = compile_lazily(rb"(?:\xef\xbb\xbf)?(?:[ \t]*+(?:[#%][^\r\n]*+|---[ \t]*+)?[\r\n])*+( *+)(.?)")
_TEMPLATE_SYNTAX = rb"(?m)^[ \t]*+\{[{%]|\{\{-?[ \t]*+(?:\.[A-Z]|include |toYaml )"


def has_default_name(path: str) -> bool:
    if _DEFAULT_NAME not in path or not posixpath.basename(path).startswith(_DEFAULT_NAME):
        return False
    return path.endswith(_DATA_EXTENSIONS) or SCRIPT_REFERENCE.fullmatch(path) is not None


def select_candidates(paths: Iterable[str], changed_paths: Set[str]) -> list[str]:
    """JSON files are too many to read them all: only those near a changed file, or with `promptfoo` in their path."""
    directories: set[str] = set()
    for path in changed_paths:
        while path and (path := path.rpartition("/")[0]) not in directories:
            directories.add(path)
    return [
        path
        for path in [path for path in paths if path.endswith(_DATA_EXTENSIONS) or _DEFAULT_NAME in path]
        if path.endswith((".yaml", ".yml"))
        or (path.endswith(".json") and (path.rpartition("/")[0] in directories or "promptfoo" in path.lower()))
        or has_default_name(path)
    ]


def may_be_config(data: bytes) -> bool:
    return b"providers" in data or b"targets" in data or b"prompts" in data


def is_config(candidate: Candidate, documents: DocumentCache) -> bool | None:
    path, data, is_named, is_changed = candidate.path, candidate.data, candidate.is_named, candidate.is_changed
    if not path.endswith(_DATA_EXTENSIONS):
        # The loader decides whether a script exports a literal. `include` may also match providers and assertions.
        keys = {key for key in _ALL_KEYS if re.search(rb"\b%s[\"']?\s*[:,]" % key.encode(), data)}
        return None if has_default_name(path) or (is_named and _has_config_keys(keys)) else False
    if not is_named and not _has_config_keys({key for key in _ALL_KEYS if key.encode() in data}):
        return False
    if not is_named and not _has_config_keys(_scan_top_level_keys(data)):
        return None  # as for a file that does not parse, the other revision decides
    try:
        document = documents.parse(parse_yaml, path, data)
    except ParseError, LimitExceededError:
        return (is_changed and _resembles_config(data)) or None
    return isinstance(document, MappingNode) and _has_config_shape(document, is_named)


def _scan_top_level_keys(data: bytes) -> set[str]:
    """Return a superset of the config keys at the top level, without parsing."""
    start = _FIRST_CONTENT.match(data)
    assert start
    indentation, first_character = start.groups()
    line_start = rb"(?:\A(?:\xef\xbb\xbf)?|[\r\n])" + indentation
    if not (first_character.isalnum() or first_character in b"\"'_$") or b"\n" + indentation + b"<<" in data:
        line_start = rb"[\s{,]"  # a flow mapping, a tagged one or a merge: the keys can be anywhere
    return {
        key
        for key in _ALL_KEYS
        for match in re.finditer(rb"%s[\"']?[ \t]*:" % key.encode(), data)
        if re.search(line_start + rb"[\"']?\Z", data[max(match.start() - len(indentation) - 5, 0) : match.start()])
    }


def _has_config_keys(keys: Set[str]) -> bool:
    return bool(keys & _SUITE_KEYS) if keys & _PROVIDER_KEYS else keys >= {"prompts", "tests"}


def _may_be_build_file(keys: Set[str]) -> bool:
    """Build and CI files have `targets` and `tests` too, but no provider ids."""
    return keys & _SUITE_KEYS <= {"tests", "scenarios"}


def _has_config_shape(document: MappingNode, is_named: bool) -> bool:
    keys = document.keys() & _ALL_KEYS
    if _has_config_keys(keys) and _may_be_build_file(keys) and not is_named:
        providers: Any = document.get("providers", document.get("targets"))
        return not isinstance(providers, MappingNode) and re.search(_PROVIDER_ID, repr(providers)) is not None
    return _has_config_keys(keys)


def _resembles_config(data: bytes) -> bool:
    """Whether a file that cannot be parsed has a config's keys, and is not a template."""
    keys = _scan_top_level_keys(data)
    if not _has_config_keys(keys) or re.search(_TEMPLATE_SYNTAX, data):
        return False
    return not _may_be_build_file(keys) or re.search(_PROVIDER_ID.encode(), data) is not None

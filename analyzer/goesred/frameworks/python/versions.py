"""Reads the versions of deepeval that a repository's manifests allow."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from goesred.frameworks.python.discovery import LOCK_FILE_NAMES, is_manifest
from goesred.frameworks.python.project import Project, list_parent_directories
from goesred.patterns import compile_lazily

_LOCK_ENTRY = compile_lazily(r'^name = "deepeval"\r?\nversion = "([^"\n]+)"', re.MULTILINE)
_REQUIREMENT = compile_lazily(r"\s*(deepeval(?![\w.-])[^#;\\\n]*?)\s*(?:[#;\\]| --|$)", re.IGNORECASE)
_POETRY_RANGE = compile_lazily(r"\^\s*(?P<major>[1-9]\d*)|~\s*(?P<minor>\d+(?:\.\d+)?)")
_ANY_VERSION = SpecifierSet()


class Features(Struct, frozen=True):
    """Each is None unless all allowed versions agree."""

    has_flaky: bool | None = None  # `flaky=True` and `threshold=None` are honoured
    has_mirrored_scores: bool | None = None  # every threshold is a minimum


def find_features(project: Project, suite_path: str) -> Features:
    """Use the nearest directory, at or above `suite_path`, whose manifests name deepeval."""
    directories = list_parent_directories(suite_path)
    # Request the manifests of all directories before any is parsed, so that one round trip fetches them.
    manifests = [{path: project.read(path) for path in _list_manifests(project, name)} for name in directories]
    for contents in manifests:
        ranges = {path: list(_find_ranges(path, data)) for path, data in contents.items() if data}
        locked = [*items for path, items in ranges.items() if posixpath.basename(path) in LOCK_FILE_NAMES]
        declared = [*items for items in ranges.values()]
        pinned = [item for item in declared if any(specifier.operator == "==" for specifier in item)]
        if allowed := locked or pinned or declared:
            return Features(_is_at_least(allowed, "4.1.5", "4.1.4"), _is_at_least(allowed, "4.2.0", "4.2.0"))
    return Features()


def _list_manifests(project: Project, directory: str) -> list[str]:
    paths = [posixpath.join(directory, name) for name in (*LOCK_FILE_NAMES, "pyproject.toml")]
    requirements = project.tree.list_paths(directory, "requirements")
    return paths + [path for path in requirements if is_manifest(path) and posixpath.dirname(path) == directory]


def _is_at_least(allowed: list[SpecifierSet], first_with: str, first_uncertain: str) -> bool | None:
    if all((item & f"<{first_with}").is_unsatisfiable() for item in allowed):
        return True
    return False if all((item & f">={first_uncertain}").is_unsatisfiable() for item in allowed) else None


def _find_ranges(path: str, data: bytes) -> Iterator[SpecifierSet]:
    text = data.decode(json.detect_encoding(data), errors="replace")  # pip accepts UTF-16, which PowerShell writes
    if path.endswith(".lock"):
        yield from (_parse_range(f"=={version}") for version in _LOCK_ENTRY.findall(text))
    elif path.endswith(".txt"):
        yield from (*_parse_requirement(line) for line in text.splitlines())
    elif "deepeval" in text.lower():
        with suppress(tomllib.TOMLDecodeError):
            yield from _find_project_ranges(tomllib.loads(text), False)


def _find_project_ranges(value: object, is_dependency_table: bool) -> Iterator[SpecifierSet]:
    if isinstance(value, list) and is_dependency_table:
        yield from (*_parse_requirement(item) for item in value if isinstance(item, str))
    for key, item in value.items() if isinstance(value, dict) else ():
        if is_dependency_table and key.lower() == "deepeval" and not isinstance(item, list):
            yield _parse_poetry_range(str(item.get("version", "*") if isinstance(item, dict) else item))
        else:
            yield from _find_project_ranges(item, is_dependency_table or "dependenc" in key)


def _parse_requirement(line: str) -> Iterator[SpecifierSet]:
    if match := _REQUIREMENT.match(line[:200]):
        try:
            yield Requirement(match[1]).specifier
        except InvalidRequirement:
            yield _ANY_VERSION


def _parse_poetry_range(text: str) -> SpecifierSet:
    if match := _POETRY_RANGE.match(text):
        return _parse_range(f">={text[1:]},=={match['major'] or match['minor']}.*")
    return _parse_range(f"=={text}" if text[:1].isdigit() else text)


def _parse_range(text: str) -> SpecifierSet:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        return _ANY_VERSION

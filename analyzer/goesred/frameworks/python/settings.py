"""pytest's configuration file."""

import configparser
import posixpath
import shlex
import tomllib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from goesred.formats.values import decode_text
from goesred.frameworks.python.discovery import CONFIG_FILE_NAMES, get_file_name
from goesred.frameworks.python.project import Project, list_parent_directories
from goesred.location import Location


class Settings(NamedTuple):
    """The fields after `location` have pytest's names."""

    location: Location | None = None
    addopts: tuple[str, ...] = ()
    testpaths: tuple[str, ...] = ()
    norecursedirs: tuple[str, ...] = ()
    filterwarnings: tuple[str, ...] = ()
    python_files: tuple[str, ...] = ("test_*.py", "*_test.py")
    python_classes: tuple[str, ...] = ("Test",)
    python_functions: tuple[str, ...] = ("test",)


def matches_name(name: str, patterns: tuple[str, ...]) -> bool:
    """Each of `patterns` is a prefix or a glob."""
    return name.startswith(patterns) or any(fnmatchcase(name, pattern) for pattern in patterns)


def find_settings(project: Project, path: str) -> Settings:
    """Return the nearest configuration at or above the file `path`."""
    paths = [
        posixpath.join(directory, name) for directory in list_parent_directories(path) for name in CONFIG_FILE_NAMES
    ]
    for config_path, data in [(item, project.read(item)) for item in paths]:
        if data is None or (b"pytest" not in data and "pytest" not in get_file_name(config_path)):
            continue
        text = decode_text(data)
        try:
            options = _parse_options(get_file_name(config_path), text)
            if options is not None:
                line = text[: max(text.find("addopts"), 0)].count("\n") + 1
                fields = {name: _split_option(options[name]) for name in Settings._fields[1:] if name in options}
                return Settings(Location.at(config_path, line), **fields)
        except ValueError, TypeError, AttributeError, configparser.Error:  # pytest rejects it too
            break
    return Settings()


def _parse_options(name: str, text: str) -> Mapping[str, Any] | None:
    """Return None if the file has no section for pytest."""
    if name.endswith(".toml"):
        document = tomllib.loads(text)
        table = document.get("tool", {}).get("pytest") if name == "pyproject.toml" else document.get("pytest", {})
        return None if table is None else dict(table.get("ini_options", table))
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    section = "tool:pytest" if name == "setup.cfg" else "pytest"
    return parser[section] if parser.has_section(section) else {} if "pytest" in name else None


def _split_option(value: Any) -> tuple[str, ...]:
    return tuple(shlex.split(value) if isinstance(value, str) else map(str, value))

"""Selects candidates by name and by their bytes. Every review imports this module, so it imports no parser."""

import re
from collections.abc import Iterable

LIBRARY_NAMES = ("deepeval", "langsmith", "openevals", "agentevals", "braintrust", "autoevals")
LOCK_FILE_NAMES = ("uv.lock", "poetry.lock")
# In pytest's order of precedence.
CONFIG_FILE_NAMES = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
_RELEVANT_SUFFIXES = (".py", ".sh", ".bash", ".mk", "package.json", "action.yml", "action.yaml")


def get_file_name(path: str) -> str:
    return path.rpartition("/")[2]


def is_test_file(path: str) -> bool:
    return path.endswith("_test.py") or (path.endswith(".py") and get_file_name(path).startswith("test_"))


def is_braintrust_file(path: str) -> bool:
    return path.endswith(".py") and get_file_name(path).startswith("eval_")


def is_manifest(path: str) -> bool:
    name = get_file_name(path)
    return name in (*LOCK_FILE_NAMES, "pyproject.toml") or (name.startswith("requirements") and name.endswith(".txt"))


def is_project_file(path: str) -> bool:
    return is_manifest(path) or get_file_name(path) in CONFIG_FILE_NAMES


def is_affected_by(changed_paths: Iterable[str]) -> bool:
    """Return whether the change includes Python, a manifest, a configuration, or a file that CI may execute."""
    return any(
        path.startswith(".github/")
        or path.endswith(_RELEVANT_SUFFIXES)
        or is_project_file(path)
        or "." not in get_file_name(path)
        for path in changed_paths
    )


def select_candidates(paths: Iterable[str], changed_paths: set[str]) -> list[str]:
    """A path with `eval` in it may be a script that CI reaches through `make` or a directory."""
    return [path for path in paths if path.endswith(".py") and (is_test_file(path) or "eval" in path)]


def select_ci_candidates(paths: Iterable[str], ci_files: Iterable[bytes]) -> list[str]:
    """Return the paths whose name a CI file mentions, as in `python evals/run.py` or `python -m evals.run`."""
    names = set()
    for data in ci_files:
        if b".py" in data:
            names.update(re.findall(rb"(?<![\w.-])[\w.-]+\.py\b", data))
        if b"python" in data:
            names.update(name + b".py" for name in re.findall(rb"python[\d.]* -m (?:\w+\.){0,9}(\w+)", data))
    suffixes = tuple(f"/{name.decode()}" for name in names)
    return [path for path in paths if path.endswith(".py") and f"/{path}".endswith(suffixes)] if names else []

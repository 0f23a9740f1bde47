"""Lists the files that the text of a workflow, script or manifest may execute, without parsing it."""

import posixpath
from collections.abc import Iterator

from goesred.patterns import compile_lazily

WORKFLOW_DIRECTORY = ".github/workflows"
MAKEFILE_NAMES = ("GNUmakefile", "makefile", "Makefile")
ACTION_NAMES = ("action.yml", "action.yaml")
PROGRAM_EXTENSIONS = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".ps1")
_INTERPRETED_EXTENSIONS = (".sh", ".bash", ".mk")
SCRIPT_EXTENSIONS = (*_INTERPRETED_EXTENSIONS, *PROGRAM_EXTENSIONS)
MANIFEST_SCRIPTS = compile_lazily(r'"scripts"\s*:\s*\{(?:"(?:[^"\\]|\\.)*+"|[^"}])*+')

_COMPOSE_FILE_NAMES = ("compose.yml", "compose.yaml", "docker-compose.yml", "docker-compose.yaml")
_FILE_NAMES_BY_PROGRAM = {
    "make": MAKEFILE_NAMES,
    "MAKE": MAKEFILE_NAMES,
    "gmake": MAKEFILE_NAMES,
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "tox": ("tox.ini", "pyproject.toml"),
    "nox": ("noxfile.py",),
    "poe": ("pyproject.toml",),
    "mise": ("mise.toml", ".mise.toml"),
    "deno": ("deno.json", "deno.jsonc"),
    "turbo": ("turbo.json",),
    "nx": ("nx.json", "project.json"),
    "compose": _COMPOSE_FILE_NAMES,
    "docker-compose": _COMPOSE_FILE_NAMES,
}
_TOKEN = compile_lazily(r"[\w./@*-]+")
_VARIABLE = compile_lazily(r"\$(?!.MAKE\b)(?:\{\{[\w .-]*+\}\}|\{\w++\}|\(\w++\)|\w++)")
_PYTHON_MODULE = compile_lazily(r"-m +([\w.]+)")
_SHELL_OPERAND = compile_lazily(r"\b(?:bash|sh|source|make -f) +(\w[\w.-]*+)(?!/)")


def list_module_paths(module: str) -> tuple[str, str]:
    """Return the files that `python -m` may execute."""
    path = module.replace(".", "/")
    return f"{path}.py", f"{path}/__main__.py"


def list_references(path: str, text: str) -> Iterator[str]:
    """Yield path suffixes. In a base name, `*` represents a wildcard or a variable."""
    if path.endswith("package.json"):
        text = "".join(MANIFEST_SCRIPTS.findall(text))
    yield from (*list_module_paths(module) for module in _PYTHON_MODULE.findall(text))
    yield from _SHELL_OPERAND.findall(text)
    for token in set(_TOKEN.findall(_VARIABLE.sub("*", text))):
        if token in _FILE_NAMES_BY_PROGRAM:
            yield from _FILE_NAMES_BY_PROGRAM[token]
        elif token.endswith(SCRIPT_EXTENSIONS) or "/" in token:
            directory, name = posixpath.split(posixpath.normpath(token).replace("../", "").lstrip("/"))
            directory = directory.rpartition("*")[2].partition("/")[2] if "*" in directory else directory
            reference = posixpath.join(directory, name)
            if "*" in name:
                yield from [reference] if name.endswith(_INTERPRETED_EXTENSIONS) else []
            elif name.endswith(SCRIPT_EXTENSIONS) or "." not in name or reference.startswith(WORKFLOW_DIRECTORY):
                yield reference
            if token.startswith("./"):
                yield from (posixpath.normpath(f"{reference}/{action_name}") for action_name in ACTION_NAMES)

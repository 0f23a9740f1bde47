"""The files that a job has written, which carry a run's results or exit code to later commands."""

import posixpath
from fnmatch import fnmatchcase

from msgspec.structs import replace

from goesred.gates.state import State
from goesred.languages.partial_text import derive_unknown, extract_taint, replace_unknown_parts, resolve_path
from goesred.patterns import compile_lazily

# Keys of `State.files` other than paths. Each accumulates taint.
ALL_RESULTS = "\0all"
UNNAMED_RESULTS = "\0unnamed"  # of the runs whose arguments name no result file
_BY_NAME = "\0name:"  # files are moved, uploaded and downloaded, so a base name also identifies one

_MAX_CONTENT_LENGTH = 20_000
_PATH_TOKEN = compile_lazily(r"""[^\s'"`=,:;()<>|&\[\]{}]+""")


def _get_key(state: State, path: str) -> str:
    return resolve_path(state.directory, path) or replace_unknown_parts(path)


def _get_name_key(path: str) -> str:
    return _BY_NAME + replace_unknown_parts(posixpath.basename(path))


def read_written_file(state: State, path: str) -> str | None:
    return state.files.get(_get_key(state, path))


def write_file(state: State, path: str, content: str, *, is_append: bool = False) -> State:
    key = _get_key(state, path)
    content = state.files.get(key, "") + content if is_append else content
    state = replace(
        state, files={**state.files, key: content if len(content) <= _MAX_CONTENT_LENGTH else derive_unknown(content)}
    )
    return taint_file_name(state, key, extract_taint(content))


def delete_file(state: State, path: str) -> State:
    deleted_key = _get_key(state, path)
    return replace(state, files={key: text for key, text in state.files.items() if key != deleted_key})


def add_taint(state: State, key: str, taint: str) -> State:
    previous = state.files.get(key, "")
    return state if taint in previous else replace(state, files={**state.files, key: previous + taint})


def taint_file_name(state: State, path: str, taint: str) -> State:
    """Record that every file with the base name of `path` depends on the runs that `taint` identifies."""
    return add_taint(state, _get_name_key(path), taint)


def list_path_tokens(text: str) -> list[str]:
    return _PATH_TOKEN.findall(text)


def read_mentioned_files(state: State, text: str) -> str:
    """Return the content of the written files that `text` names, by path, by base name or by a glob."""
    contents = []
    for token in dict.fromkeys(list_path_tokens(text)) if state.files else ():
        name = posixpath.basename(token.rstrip("/"))
        if (content := read_written_file(state, token)) is not None:
            contents.append(content)
        elif name.count("*") == 1 and (name != "*" or "/" in token):
            contents += [taint for key, taint in state.files.items() if fnmatchcase(key, _BY_NAME + name)]
        else:
            contents.append(state.files.get(_get_name_key(name), ""))
    return "".join(contents)


def list_transferable_files(state: State) -> dict[str, str]:
    """Return the entries that a dependent job can receive as an artifact or through a cache."""
    return {key: taint for key, taint in state.files.items() if key[:1] == "\0"}

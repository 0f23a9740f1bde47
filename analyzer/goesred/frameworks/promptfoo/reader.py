"""Resolves one suite's file references, and records its dependencies and problems."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from goesred.formats import ParseError
from goesred.formats.values import decode_text
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.limits import INTERNAL_ERROR_REASON, LimitExceededError
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.framework import LoadRequest
from goesred.patterns import compile_lazily
from goesred.repository import globs
from goesred.repository.tree import UnreadableFileError
lazy from goesred.repository.gitignore import parse_gitignore

# Group 1 is the path, and group 2 the function name.
SCRIPT_REFERENCE = compile_lazily(r"(.*\.(?:(?i:[cm]?[jt]s)|py|rb))(?::([\w.:]+))?", re.DOTALL)
VARIABLE_TEMPLATE = compile_lazily(r"\{\{\s*+(?!env\b)\w+\s*\}\}")
_ENV_TEMPLATE = compile_lazily(r"""\{\{\s*env(?:\.(\w+)|\[['"](\w+)['"]\])\s*(?:\|\s*default\([^()]*\)\s*)?\}\}""")
_ENV_DEFAULT = compile_lazily(r"""\{\{\s*env\.\w+\s*\|\s*default\(\s*(['"])([^'"\\]*)\1\s*\)\s*\}\}""")
_URL = compile_lazily(r"[\w+.-]+://")
_PLACEHOLDER = compile_lazily(r"\{\{|\{%|\$[{A-Za-z_]")


class SkippedReferenceError(Exception):
    """A reference yields no value. The reason is already recorded on the suite."""


class Reader:
    def __init__(self, request: LoadRequest, suite: PromptfooSuite, working_directories: tuple[str, ...]) -> None:
        self.tree, self.documents, self.suite = request.tree, request.documents, suite
        self.needs_cases = request.needs_cases
        self.working_directories = working_directories  # most likely first
        self.base_directory = posixpath.dirname(suite.path)
        self.env: dict[str, str] = {}
        self.partial_paths: set[str] = set()  # files that are read only up to a syntax error

    def report_refusal(self, error: LimitExceededError) -> SkippedReferenceError:
        """Refuse the suite. Loading continues, but only to record the dependencies."""
        if error.file is None:  # a timeout
            raise error
        self.suite.refusal = self.suite.refusal or LimitExceededError(error.reason, error.file, error.line)
        self.needs_cases = False
        return SkippedReferenceError()

    def report_load_error(
        self, location: Location, reason: Message, fix: Message | None = None, subject: str = ""
    ) -> SkippedReferenceError:
        fix = fix or Message("Correct it; `promptfoo validate` shows whether the suite loads.")
        self.suite.problems.load_errors.append(Diagnostic(location, subject or reason.render(str), reason, fix))
        return SkippedReferenceError()

    def report_unread(self, reference: str, location: Location, reason: str) -> SkippedReferenceError:
        if all(diagnostic.subject != reference for diagnostic in self.suite.problems.unread):
            self.suite.problems.unread.append(
                Diagnostic(location, reference, Message(reason), Message("Review it manually."))
            )
        return SkippedReferenceError()

    @contextmanager
    def ignore_unread(self) -> Iterator[None]:
        """Discard what the block reports as unread. It is for files that contain no tests."""
        unread_count = len(self.suite.problems.unread)
        try:
            yield
        finally:
            del self.suite.problems.unread[unread_count:]

    def substitute_env(self, text: str) -> str:
        return _ENV_TEMPLATE.sub(lambda match: self.env.get(match[1] or match[2], match[0]), text)

    def get_relative_path(self, reference: str, location: Location) -> str:
        path = _ENV_DEFAULT.sub(r"\2", self.substitute_env(reference)).removeprefix("file://")
        if _URL.match(path):
            raise self.report_unread(reference, location, "it is a remote source")
        if "{{" in path or "{%" in path:
            raise self.report_unread(reference, location, "its path depends on a variable")
        return path.replace("\\", "/")

    def resolve_path(self, reference: str, location: Location, directory: str | None = None) -> str:
        """Return the repository path that `reference` names, whether or not it exists."""
        path = posixpath.join(
            self.base_directory if directory is None else directory, self.get_relative_path(reference, location)
        )
        return self._resolve_symlinks(path, reference, location)

    def find_paths(self, reference: str, location: Location, directory: str | None = None) -> list[str]:
        """Return the path that `reference` names, or all its matches if it is a glob."""
        pattern = self.get_relative_path(reference, location)
        directory = self.base_directory if directory is None else directory
        literal = self.resolve_path(reference, location, directory)
        if literal in self.tree.entries or not globs.is_glob(pattern):
            return [literal]
        pattern = posixpath.normpath(pattern)
        prefix = globs.get_literal_prefix(pattern)
        start = self._resolve_symlinks(posixpath.join(directory, prefix), reference, location)
        found, matches = globs.expand_glob(self.tree, start, pattern[len(prefix) :].lstrip("/"))
        self.suite.dependencies.globs.append(matches)
        if not found:
            self.skip_if_generated(literal, reference, location)
        return [self._resolve_symlinks(path, reference, location) for path in found]

    def has_file(self, path: str) -> bool:
        self.suite.dependencies.paths.add(path)
        return path in self.tree.entries

    def require_file(self, path: str, reference: str, location: Location) -> None:
        if not self.has_file(path):
            self.skip_if_generated(path, reference, location)
            problem = "is a directory" if self.tree.is_directory(path) else "does not exist"
            raise self.report_load_error(
                location, Message(t"{path or '.'} {problem:literal}"), self._suggest_missing_file_fix(path), reference
            )

    def require_cached(self, path: str) -> None:
        if not self.tree.store.is_cached(self.tree.entries[path]):
            self.suite.dependencies.pending.add(path)
            raise SkippedReferenceError

    def read_bytes(self, path: str, reference: str, location: Location) -> bytes:
        self.require_file(path, reference, location)
        self.require_cached(path)
        try:
            return self.documents.read(self.tree.read, path)
        except UnreadableFileError as reason:
            raise self.report_unread(reference, location, str(reason)) from None
        except LimitExceededError as error:
            raise self.report_refusal(error) from None

    def read_text(self, path: str, reference: str, location: Location) -> str:
        return decode_text(self.read_bytes(path, reference, location), keep_bom=True)

    def parse_file(
        self,
        parser: Callable[..., Any],
        path: str,
        reference: str,
        location: Location,
        *options: object,
        allows_partial: bool = False,
    ) -> Any:
        """With `allows_partial`, return what precedes a syntax error, after reporting the error."""
        data = self.read_bytes(path, reference, location)
        try:
            value = self.documents.parse(parser, path, data, *options)
        except ParseError as error:
            skip = self.report_load_error(Location.at(error.file, error.line), error.reason, subject=error.key)
            if not (allows_partial and error.partial_result):
                raise skip from None
            value = error.partial_result
            self.partial_paths.add(path)
        except LimitExceededError as error:
            raise self.report_refusal(error) from None
        except MemoryError, RecursionError:
            raise
        except Exception as error:  # only the type is reported: the message may quote the file
            refusal = LimitExceededError(f"{INTERNAL_ERROR_REASON} ({type(error).__name__})", path)
            raise self.report_refusal(refusal) from None
        if source := getattr(value, "source", None):
            self.suite.dependencies.sources[path] = source
        return value

    def skip_if_generated(self, path: str, reference: str, location: Location) -> None:
        """Report a missing file as unread if it may be generated before promptfoo runs."""
        if _PLACEHOLDER.search(path) or _ENV_DEFAULT.search(self.substitute_env(reference)):
            raise self.report_unread(reference, location, "its path depends on a variable")
        if self._is_git_ignored(path):
            raise self.report_unread(reference, location, "git ignores it, so it is generated at run time")

    def _resolve_symlinks(self, path: str, reference: str, location: Location) -> str:
        try:
            return self.tree.resolve(path, self.suite.dependencies.paths)
        except UnreadableFileError as reason:
            raise self.report_unread(reference, location, str(reason)) from None

    def _is_git_ignored(self, path: str) -> bool:
        directory = path
        while directory:
            directory = posixpath.dirname(directory)
            gitignore_path = posixpath.join(directory, ".gitignore")
            if self.has_file(gitignore_path):
                data = self.read_bytes(gitignore_path, gitignore_path, Location.at(gitignore_path))
                spec = self.documents.parse(parse_gitignore, gitignore_path, data)
                is_ignored = spec.check_file(path[len(directory) :].lstrip("/")).include
                if is_ignored is not None:
                    return bool(is_ignored)
        return False

    def _suggest_missing_file_fix(self, path: str) -> Message:
        for other in self.tree.list_paths(posixpath.dirname(path)) if len(self.suite.problems.load_errors) < 20 else ():
            if other.lower() == path.lower():
                return Message(t"Write {other}: paths are case-sensitive on Linux.")
        return Message("Commit the file, or correct the path; it is relative to the config's directory.")

"""What all parts of the tracer share while they execute a workflow."""

import posixpath
import re
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase

from msgspec import Struct, field
from msgspec.structs import replace

from goesred.formats import MappingNode, ParseError
from goesred.gates.ci_files import CiFiles, is_dotenv_file
from goesred.gates.recorder import RunRecorder
from goesred.gates.state import History, Script, State, Variable, create_scenario_taint
from goesred.gates.written_files import (
    ALL_RESULTS,
    UNNAMED_RESULTS,
    add_taint,
    read_written_file,
    taint_file_name,
    write_file,
)
from goesred.languages.dotenv import DotenvEntry, list_dotenv_entries
from goesred.languages.partial_text import is_constant, replace_unknown_parts, resolve_path
from goesred.limits import LimitExceededError
from goesred.location import Location
from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import CiCommand, CiStep, Run, Setting, Trigger, UnreadCommand
from goesred.repository.globs import get_literal_prefix, is_glob

MAX_TRACE_OPERATIONS = 100_000  # for one workflow and event; a statement costs one for each path that reaches it
MAX_TRACE_DEPTH = 20


class TraceLimitError(Exception):
    """The execution of a workflow exceeds `MAX_TRACE_OPERATIONS`."""


class TraceContext(Struct):
    files: CiFiles
    parse_run: Callable[[CiCommand], Run | None]
    documents: dict[str, MappingNode | None]  # a cache that all executions share
    framework_programs: Collection[str]
    recorder: RunRecorder = field(default_factory=RunRecorder)
    unread_commands: dict[UnreadCommand, None] = field(default_factory=dict)
    runner_variables: Mapping[str, str] = frozendict()
    step: CiStep | None = None
    step_labels: tuple[str, ...] = ()  # of the current step alone, without those of its job
    operation_count: int = 0
    passing_inputs: dict[object, set[str]] = field(default_factory=dict)  # by call site, while no run has failed
    discovered_statements: set[object] = field(default_factory=set)  # unreachable code that was already searched
    marker_files: dict[str, str] = field(default_factory=dict)  # base name to the taint of the failures that write it
    _call_stack: list[Hashable] = field(default_factory=list)

    def count_operations(self, count: int = 1) -> None:
        self.operation_count += count
        if self.operation_count > MAX_TRACE_OPERATIONS:
            raise TraceLimitError

    @contextmanager
    def enter_call(self, callee: Hashable) -> Iterator[bool]:
        """Yield whether `callee` may be executed: it is not recursive, and the nesting is within the limit."""
        is_allowed = callee not in self._call_stack and len(self._call_stack) < MAX_TRACE_DEPTH
        self._call_stack.append(callee)
        try:
            yield is_allowed
        finally:
            self._call_stack.pop()

    def write_file(self, state: State, path: str, content: str, *, is_append: bool) -> State:
        if path.startswith("/dev/"):
            return state
        name = posixpath.basename(path)
        if state.is_passing:
            self.marker_files[name] = ""
        elif self.marker_files.get(name) != "":
            self.marker_files[name] = self.marker_files.get(name, "") + create_scenario_taint(state.history.scenarios)
        return write_file(state, path, content, is_append=is_append)

    def read_script(self, path: str | None) -> Script | None:
        text = path and self.files.read_text(path)
        if path is None or text is None:
            return None
        if is_dotenv_file(path):
            setting_lines = {entry.line for entry in self._list_settings(text)}
            text = "".join(line * (row in setting_lines) + "\n" for row, line in enumerate(text.split("\n"), 1))
        return Script(text, Location.at(path), 1)

    def load_dotenv_file(self, state: State, reference: str, location: Location) -> State:
        """Export the framework settings of a `.env` file, except those that are set already."""
        text, path = read_written_file(state, reference), None
        if text is None:
            path = resolve_path(state.directory, reference)
            text = path and self.files.read_text(path)
        return state.with_variables(
            {
                name: Variable((value,), Location.at(path, line) if path else location)
                for name, value, line in self._list_settings(text or "")
                if name not in state.variables
            }
        )

    def _list_settings(self, text: str) -> Iterator[DotenvEntry]:
        return list_dotenv_entries(text, tuple(f"{program.upper()}_" for program in self.framework_programs))

    def read_document(self, parse: Callable[[str, bytes], object], path: str) -> MappingNode | None:
        """Return None unless the file is readable and parses to a mapping."""
        if path not in self.documents:
            text, document = self.files.read_text(path), None
            try:
                document = None if text is None else parse(path, text.encode())
            except (ParseError, LimitExceededError) as error:
                if error.file is None:  # a timeout
                    raise
            self.documents[path] = document if isinstance(document, MappingNode) else None
        return self.documents[path]

    def expand_glob(self, directory: str | None, pattern: str) -> list[str]:
        """Return the matching repository paths, spelled with the same leading directories as `pattern`."""
        prefix = get_literal_prefix(pattern)
        root = resolve_path(directory, prefix)
        if root is None or not is_glob(pattern) or not is_constant(pattern) or re.search(r"[\s(){}]", pattern):
            return []
        segments, is_directory = pattern.removeprefix(prefix).strip("/").split("/"), pattern.endswith("/")
        matches = set()
        for index, path in enumerate(self.files.tree.list_paths(root)):
            self.count_operations(index % 50 == 0)
            names = path.removeprefix(root).lstrip("/").split("/")
            if len(names) >= len(segments) + is_directory and all(map(_match_name, names, segments, strict=False)):
                matches.add(posixpath.join(prefix, *names[: len(segments)]) + "/" * is_directory)
        return sorted(matches)

    @contextmanager
    def enter_step(self, step: CiStep | None) -> Iterator[None]:
        outer, self.step = self.step, step
        try:
            yield
        finally:
            self.step = outer

    @contextmanager
    def restrict_trigger(self, trigger: Trigger | None) -> Iterator[None]:
        """Apply a condition to the runs inside. The outermost reason wins, but "never" overrides "unknown"."""
        step = self.step
        if step and trigger and step.trigger.state not in ("never", trigger.state):
            step = replace(step, trigger=replace(trigger, path_filters=step.trigger.path_filters))
        with self.enter_step(step):
            yield

    def record_unread(self, reason: Diagnostic, text: str) -> None:
        if self.step and self.step.trigger.state != "never":
            self.unread_commands[UnreadCommand(self.step, reason, " ".join((text, *self.step_labels)).lower())] = None

    def execute_run(
        self, arguments: list[str], state: State, location: Location, inputs: frozendict[str, Setting] | None = None
    ) -> tuple[str, list[State]] | None:
        """Return the taint of the results and the resulting states, or None if no framework knows the command."""
        # A framework reads the repository's `.env` file itself, but not one that the job has written.
        is_written = inputs is None and read_written_file(state, ".env")
        variables = (self.load_dotenv_file(state, ".env", location) if is_written else state).variables
        environment = frozendict(
            (name, create_setting(variable.text, variable.export_location))
            for name, variable in variables.items()
            if variable.export_location
        )
        words = tuple(map(replace_unknown_parts, arguments))
        run = self.parse_run(
            CiCommand(words, state.directory, environment, replace(location, column=None), self.step, inputs)
        )
        if run is None:
            return None
        taint, passed, failed = self.recorder.execute_run(run, state)
        written = add_taint(state, ALL_RESULTS, taint)
        for path in run.output_paths:
            written = write_file(written, path, taint)
            directory = path.rpartition("/")[0]
            if directory and not self.files.tree.is_directory(resolve_path(state.directory, directory) or "\0"):
                written = taint_file_name(written, directory, taint)
        if not run.output_paths:
            written = add_taint(written, UNNAMED_RESULTS, taint)
        outcomes = ((passed, 0), (failed, run.exit_code))
        return taint, [
            replace(each, files=written.files).with_exit_code(code, location) for each, code in outcomes if each
        ]


def _match_name(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) and (name[:1] != "." or pattern[:1] == ".")


def create_setting(text: str, location: Location) -> Setting:
    return Setting(text if is_constant(text) else None, location)


def create_unreachable_state(state: State) -> State:
    """Return a state in which code is executed only to discover its runs."""
    return replace(state.with_exit_code(0), jump="", history=History(0))

"""Expands words into arguments: parameters, substitutions, arithmetic, field splitting, braces and globs."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from msgspec.structs import replace

from goesred.gates.shell.frame import Frame, Shell
from goesred.gates.state import State, Variable, merge_states
from goesred.languages.partial_text import (
    NONEMPTY_TEXT,
    UNKNOWN_TEXT,
    WORKSPACE,
    derive_unknown,
    is_constant,
    is_nonempty,
)
from goesred.languages.shell.arithmetic import evaluate_arithmetic
from goesred.languages.shell.syntax import Arithmetic, Parameter, Substitution, Text, Word
from goesred.languages.workflow_expression import OTHER_KEYS
from goesred.patterns import compile_lazily

MAX_WORD_LENGTH = 20_000
SHELL_PROCESS_ID = "4194305"  # above the maximum of Linux, so no other process has it
MAX_FIELD_COUNT = 1_000
_MAX_TRIMMED_LENGTH = 300
_BRACES = compile_lazily(r"\{(?:(\d{1,3})\.\.(\d{1,3})|([^{}]*,[^{}]*))\}")


def execute_substitutions(
    shell: Shell, words: Iterable[Word], state: State, frame: Frame
) -> list[tuple[State, dict[int, str], State | None]]:
    """Return for each path its state, the output of each substitution by `id`, and the last one's final state."""
    paths: list[tuple[State, dict[int, str], State | None]] = [(state, {}, None)]
    for part in _find_substitutions(words):
        extended: list[tuple[State, dict[int, str], State | None]] = []
        for current, outputs, previous in paths:
            if previous and previous.exit_code:
                shell.context.recorder.record_suppression(previous, "substitution", frame.script.get_location(part.row))
            options = current.options if "inherit_errexit" in current.options else current.options - {"errexit"}
            inner = replace(current, output="", options=options)
            inner_frame = replace(frame, captures_output=True, is_condition=False)
            for final in merge_states(shell.execute_subshell(part.body, inner, inner_frame)):
                resumed = replace(current, files=final.files, history=final.history)
                extended.append((resumed, {**outputs, id(part): final.output.rstrip("\n")}, final))
        paths = extended
    return paths


def _find_substitutions(words: Iterable[Word]) -> Iterator[Substitution]:
    for word in words:
        for part in word:
            if type(part) is Substitution:
                yield part
            elif type(part) is Arithmetic:
                yield from _find_substitutions([part.expression])
            elif type(part) is Parameter and part.operand:
                yield from _find_substitutions([part.operand])


class Expander:
    """Expands the words of one command. `state` accumulates assignments such as `${x:=1}`."""

    def __init__(self, shell: Shell, state: State, outputs: dict[int, str]) -> None:
        self.state, self._context, self._outputs = state, shell.context, outputs

    def expand_text(self, word: Word) -> str:
        text = "".join(" ".join(self._expand_part(part)) for part in word)
        return text if len(text) <= MAX_WORD_LENGTH else derive_unknown(text)

    def expand_fields(self, words: Iterable[Word]) -> list[str]:
        fields = [field for word in words for field in self._split_word(word)]
        self._context.count_operations(len(fields) // 20)
        return fields if len(fields) <= MAX_FIELD_COUNT else [*fields[:MAX_FIELD_COUNT], derive_unknown(*fields)]

    def assign(self, name: str, values: tuple[str, ...], variable: Variable | None = None) -> None:
        export_location = (variable or self.state.variables.get(name, Variable(()))).export_location
        self.state = self.state.with_variables({name: Variable(values, export_location)})

    def _split_word(self, word: Word) -> list[str]:
        fields: list[str | None] = [None]
        is_pattern = False
        for part in word:
            pieces = self._expand_part(part)
            is_split = isinstance(part, Parameter | Substitution) and not part.is_quoted
            # None is an empty field that no quote preserves.
            items = [item or None for item in re.split(r"\s+", " ".join(pieces))] if is_split else [*pieces]
            first, *rest = items or [None]
            if not isinstance(part, Arithmetic) and not part.is_quoted:
                is_pattern = is_pattern or any(sign in piece for piece in pieces for sign in "*?{")
            fields[-1:] = [fields[-1] if first is None else (fields[-1] or "") + first, *rest]
        texts = [text if len(text) <= MAX_WORD_LENGTH else derive_unknown(text) for text in fields if text is not None]
        return [path for text in texts for path in self._expand_pattern(text)] if is_pattern else texts

    def _expand_pattern(self, text: str) -> list[str]:
        alternatives = [text]
        if match := _BRACES.search(text):
            items = match[3].split(",") if match[3] else map(str, range(int(match[1]), int(match[2]) + 1))
            alternatives = [text[: match.start()] + item + text[match.end() :] for item in items]
        directory = self.state.directory
        return [path for each in alternatives for path in self._context.expand_glob(directory, each) or [each]]

    def _expand_part(self, part: Text | Parameter | Substitution | Arithmetic) -> list[str]:
        if isinstance(part, Text):
            return [part.text]
        if isinstance(part, Parameter):
            return self._expand_parameter(part)
        if isinstance(part, Substitution):
            return [self._outputs.get(id(part), UNKNOWN_TEXT)]
        value, assignments = evaluate_arithmetic(self.expand_text(part.expression), self._get_text)
        for name, text in assignments.items():
            self.assign(name, (text,))
        return [value]

    def _get_text(self, name: str) -> str:
        return (
            self.state.get_text(name)
            if name in self.state.variables or name.islower()
            else self.state.get_text(OTHER_KEYS)
        )

    def _expand_parameter(self, part: Parameter) -> list[str]:
        values, is_list = self._get_values(part.name), part.name in "@*" or part.subscript in ("@", "*")
        if values and not is_list:
            index = (
                evaluate_arithmetic((part.subscript or "0").replace("$", ""), self._get_text)[0]
                if part.subscript
                else "0"
            )
            values = values[int(index) :][:1] if is_constant(index) else [derive_unknown(*values)]
        text, operator = " ".join(values or ()), part.operator
        if operator.lstrip(":") in ("-", "=", "+"):
            is_set = is_nonempty(text) if operator[0] == ":" else bool(values)
            if is_set is None:
                return [derive_unknown(text, self.expand_text(part.operand))]
            if is_set != (operator[-1] == "+"):
                return values if is_set and values else [""]
            text = self.expand_text(part.operand)
            if operator[-1] == "=":
                self.assign(part.name, (text,))
            return [text]
        if values is None:
            # An uppercase name may come from the runner or from an action; another one is a script's own variable.
            values = [derive_unknown(self.state.get_text(OTHER_KEYS))] if part.name.isupper() and not is_list else []
            text = "".join(values)
        if operator.lstrip(":") in ("", "?"):
            return values if is_list and "*" not in (part.name, part.subscript) else [text]
        if operator == "length" and is_constant(text):
            return [str(len(values) if is_list else len(text))]
        pattern = self.expand_text(part.operand)
        if operator[0] in "#%" and is_constant(text + pattern) and len(text + pattern) <= _MAX_TRIMMED_LENGTH:
            return [_trim_text(text, operator, pattern)]
        return [derive_unknown(text)]

    def _get_values(self, name: str) -> list[str] | None:
        state = self.state
        if name in state.variables:
            return list(state.variables[name].values)
        match name:
            case "?":
                return [str(state.exit_code)]
            case "PIPESTATUS":
                return [*map(str, state.pipe_exit_codes or (state.exit_code,))]
            case "@" | "*":
                return list(state.arguments[1:])
            case "#":
                return [str(len(state.arguments[1:]))]
            case "$":
                return [SHELL_PROCESS_ID]
            case "-":
                return [NONEMPTY_TEXT]
            case "BASH_SOURCE":
                return list(state.arguments[:1])
            case "PWD":
                return [format_directory(state.directory)]
            case _ if name.isdecimal():
                return list(state.arguments[int(name[:9]) :][:1])
        value = self._context.runner_variables.get(name)
        return None if value is None else [value]


def format_directory(directory: str | None) -> str:
    return NONEMPTY_TEXT if directory is None else f"{WORKSPACE}/{directory}".rstrip("/")


def _trim_text(text: str, operator: str, pattern: str) -> str:
    """Apply `#`, `##`, `%` or `%%`."""
    lengths = range(len(text), -1, -1) if len(operator) == 2 else range(len(text) + 1)
    for length in lengths:
        index = length if operator[0] == "#" else len(text) - length
        removed, kept = (text[:index], text[index:]) if operator[0] == "#" else (text[index:], text[:index])
        if fnmatchcase(removed, pattern):
            return kept
    return text

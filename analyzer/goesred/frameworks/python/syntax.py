"""Parses a Python file, and answers questions that need only its syntax."""

import ast
import warnings
from collections.abc import Iterator
from functools import cached_property
from hashlib import blake2b
from importlib.util import decode_source

from msgspec import Struct

from goesred.formats import ParseError, Source
from goesred.limits import MAX_CANDIDATE_BYTES, NESTING_REASON, LimitExceededError
from goesred.location import Location
from goesred.messages import Message
from goesred.patterns import compile_lazily

type FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef

_SIZE_REASON = f"the Python file exceeds the limit of {MAX_CANDIDATE_BYTES >> 20} MB"
_NESTING_ERRORS = ("too many nested", "too many levels of indentation")
_ASSERTION = compile_lazily(r"assert\w*|AssertionError|fail|to_be_\w+|to_equal|to_contain|against")
_EVALUATION_NAMES = {"measure", "a_measure", "evaluate", "evals_iterator"}
_BLOCK_FIELDS = ("body", "orelse", "finalbody", "handlers", "cases")


class DefinitionSummary(Struct, frozen=True):
    has_assertion: bool
    has_evaluation: bool
    used_names: set[tuple[str, ...]]  # each `name` and `name.attribute`


class ParsedFile:
    def __init__(self, source: Source, module: ast.Module) -> None:
        self.source, self.path, self.module = source, source.path, module
        self._summaries: dict[ast.AST, DefinitionSummary] = {}

    @cached_property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [node for node in walk_statements(self.module) if isinstance(node, ast.Import | ast.ImportFrom)]

    @cached_property
    def global_names(self) -> set[str]:
        """The names that some function may rebind."""
        return {*node.names for node in walk_statements(self.module) if isinstance(node, ast.Global)}

    @cached_property
    def digest(self) -> str:
        return compute_digest(self.source.text)

    def summarize(self, definition: ast.AST) -> DefinitionSummary:
        if definition not in self._summaries:
            has_assertion, has_evaluation, names = False, False, set[tuple[str, ...]]()
            for node in ast.walk(definition):
                match node:
                    case ast.Assert():
                        has_assertion = True
                    case ast.Name(name):
                        names.add((name,))
                    case ast.Attribute(ast.Name(owner), name):
                        names.add((owner, name))
                if isinstance(node, ast.Call | ast.Raise):
                    callee = node.func if isinstance(node, ast.Call) else node.exc
                    name = getattr(callee, "attr", getattr(callee, "id", ""))
                    has_assertion |= bool(_ASSERTION.fullmatch(name))
                    has_evaluation |= name in _EVALUATION_NAMES
            self._summaries[definition] = DefinitionSummary(has_assertion, has_evaluation, names)
        return self._summaries[definition]


def parse_file(path: str, data: bytes) -> ParsedFile:
    """Raise ParseError, or LimitExceededError if the size or nesting of `data` would exhaust the parser."""
    if len(data) > MAX_CANDIDATE_BYTES:
        raise LimitExceededError(_SIZE_REASON, path)
    try:
        with warnings.catch_warnings(action="ignore"):
            text = decode_source(data)
            return ParsedFile(Source(path, text), ast.parse(text))
    except SyntaxError as error:
        if error.msg.startswith(_NESTING_ERRORS):
            raise LimitExceededError(NESTING_REASON, path, error.lineno or 1) from None
        raise ParseError(Message(t"Python reports {error.msg}"), path, error.lineno or 1) from None
    except UnicodeError, LookupError:
        raise ParseError(Message("the file is not in UTF-8, or in the encoding that it declares"), path, 1) from None
    except MemoryError, RecursionError:  # how the parser reports that its stack is full
        raise LimitExceededError(NESTING_REASON, path) from None


def walk_statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield `node` and every statement inside it. Much faster than `ast.walk`, which also visits expressions."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        for field in _BLOCK_FIELDS:
            if isinstance(block := getattr(node, field, None), list):
                stack += block


def compute_digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def get_location(path: str, node: ast.expr | ast.stmt | ast.excepthandler) -> Location:
    return Location(path, node.lineno, (node.lineno, node.end_lineno or node.lineno), node.col_offset)


def get_definition_location(path: str, node: FunctionNode) -> Location:
    """Return the line of the `def`, with a span that starts at the first decorator."""
    first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
    return Location(path, node.lineno, (first_line, node.end_lineno or node.lineno), node.col_offset)

"""Expands the variables and functions of GNU make. Unsupported functions expand to unknown text."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from goesred.languages.partial_text import UNKNOWN_TEXT, is_constant, is_nonempty
from goesred.location import Location
from goesred.patterns import compile_lazily

_MAX_VALUE_LENGTH = 100_000
_DELIMITER = compile_lazily(r"[(){},]")


class MakeVariable(Struct, frozen=True):
    text: str  # not yet expanded
    location: Location | None = None  # None for one from the environment or the command line


type Scope = Mapping[str, MakeVariable]


class MakeExpander:
    def __init__(self, expand_glob: Callable[[str], list[str]], count_operation: Callable[[], None]) -> None:
        """`count_operation` may raise to end the expansion."""
        self.variables: dict[str, MakeVariable] = {}
        self.has_unknown_rules = False  # `$(eval …)` or a target that is not constant may define more
        self._expand_glob, self._count_operation = expand_glob, count_operation

    def expand(self, text: str, scope: Scope = frozendict()) -> str:
        pieces, position = [], 0
        while (start := text.find("$", position)) >= 0:
            self._count_operation()
            pieces.append(text[position:start])
            if text[start + 1 : start + 2] in ("(", "{"):
                arguments, position = split_arguments(text, start + 1)
            else:
                arguments, position = [text[start + 1 : start + 2]], start + 2
            pieces.append("$" if arguments == ["$"] else self._expand_reference(arguments, scope))
        is_too_long = sum(map(len, pieces)) > _MAX_VALUE_LENGTH
        return UNKNOWN_TEXT if is_too_long else "".join(pieces) + text[position:]

    def _expand_reference(self, arguments: list[str], scope: Scope) -> str:
        function, has_arguments, first = arguments[0].partition(" ")
        if not has_arguments:
            name = self.expand(function, scope)
            name, is_substitution, substitution = name.partition(":")
            variable = scope.get(name) or self.variables.get(name)
            value = self.expand(variable.text, scope) if variable else ""
            if not is_substitution:
                return value
            pattern, has_replacement, replacement = substitution.partition("=")
            wildcard = "" if "%" in pattern else "%"
            return (
                substitute_pattern(wildcard + pattern, wildcard + replacement, value)
                if has_replacement
                else UNKNOWN_TEXT
            )
        value, rest = self.expand(first, scope).strip(), arguments[1:]
        match function, rest:
            case "strip", []:
                return " ".join(value.split())
            case "info" | "warning", _:
                return ""
            case "wildcard", []:
                return " ".join(path for pattern in value.split() for path in self._expand_glob(pattern))
            case "if", [consequence, *alternative] if (condition := is_nonempty(value)) is not None:
                return self.expand(consequence if condition else ",".join(alternative), scope)
            case "or", [alternative]:
                return value or self.expand(alternative, scope)
            case "addprefix", [items]:
                return " ".join(value + item for item in self.expand(items, scope).split())
            case "addsuffix", [items]:
                return substitute_pattern("%", f"%{value}", self.expand(items, scope))
            case "patsubst", [replacement, items]:
                return substitute_pattern(value, self.expand(replacement, scope).strip(), self.expand(items, scope))
            case "shell", [] if value == "pwd":
                return self.expand("$(CURDIR)")
            case "eval", _:
                self.has_unknown_rules = True
            case "foreach", [items, *body]:
                scopes = ({**scope, value: MakeVariable(item)} for item in self.expand(items, scope).split())
                return " ".join(self.expand(",".join(body), item_scope) for item_scope in scopes)
            case "call", _:
                parameters = {
                    str(index): create_constant(self.expand(text, scope)) for index, text in enumerate(rest, 1)
                }
                return self.expand(f"$({value})", {**scope, **parameters})
        return UNKNOWN_TEXT


def substitute_pattern(pattern: str, replacement: str, text: str) -> str:
    """Apply `patsubst`."""
    if not is_constant(pattern + text) or "%" not in pattern or len(replacement) * len(text) > _MAX_VALUE_LENGTH:
        return UNKNOWN_TEXT
    prefix, _, suffix = pattern.partition("%")
    return " ".join(
        replacement.replace("%", word.removeprefix(prefix).removesuffix(suffix), 1)
        if word.startswith(prefix) and word.endswith(suffix)
        else word
        for word in text.split()
    )


def create_constant(text: str) -> MakeVariable:
    return MakeVariable(text.replace("$", "$$"))


def split_arguments(text: str, start: int) -> tuple[list[str], int]:
    """Split the bracket that opens at `start` on its top-level commas. Also return the index after its end."""
    arguments, depth, position = [], 0, start + 1
    for delimiter in _DELIMITER.finditer(text, start):
        depth += (delimiter[0] in "({") - (delimiter[0] in ")}")
        if depth == 0 or (depth == 1 and delimiter[0] == ","):
            arguments.append(text[position : delimiter.start()])
            position = delimiter.end()
        if depth == 0:
            return arguments, position
    return [UNKNOWN_TEXT + ":"], len(text)

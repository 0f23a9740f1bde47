"""Reads a GNU Makefile into variables and rules."""

import re
from collections.abc import Callable, Iterator, Mapping

from msgspec import Struct, field

from goesred.languages.makefile_expansion import (
    MakeExpander,
    MakeVariable,
    create_constant,
    split_arguments,
    substitute_pattern,
)
from goesred.languages.partial_text import UNKNOWN_TEXT, are_equal, is_constant, is_nonempty
from goesred.languages.ternary import evaluate_any, evaluate_not
from goesred.location import Location
from goesred.patterns import compile_lazily

_ASSIGNMENT = compile_lazily(r"((?:(?:export|override)\s++)*+)([^\s:=?+!]++)\s*+(:{0,3}=|[?+!]=)\s*+(.*)", re.DOTALL)
_RULE = compile_lazily(r"([^:]++)::?+([^;]*+)(?:;(.*))?", re.DOTALL)
_CONDITIONALS = ("ifeq", "ifneq", "ifdef", "ifndef")


class RecipeLine(Struct, frozen=True):
    text: str
    location: Location
    is_conditional: bool  # it is under a conditional that cannot be evaluated


class MakeRule(Struct):
    prerequisites: list[str] = field(default_factory=list)
    recipe: list[RecipeLine] = field(default_factory=list)
    variables: dict[str, MakeVariable] = field(default_factory=dict)  # target-specific
    stem: str = ""  # of a static pattern rule


class Makefile(MakeExpander):
    def __init__(
        self,
        environment: Mapping[str, str],
        overrides: Mapping[str, str],
        read_file: Callable[[str], tuple[str, str] | None],
        expand_glob: Callable[[str], list[str]],
        count_operation: Callable[[], None],
    ) -> None:
        """`read_file` maps a reference to its path and text."""
        super().__init__(expand_glob, count_operation)
        self.variables = {name: create_constant(text) for name, text in environment.items()}
        self.variables |= {name: MakeVariable(text) for name, text in overrides.items()}
        self.exported_names = {*environment, *overrides}
        self.exports_all = False
        self.has_syntax_error = False
        self.location = Location.at("Makefile")  # of the first file
        self.rules: dict[str, MakeRule] = {}
        self._overrides, self._read_file = overrides, read_file

    def include(self, reference: str) -> bool:
        """Read a file. Return whether it exists."""
        if (file := self._read_file(reference)) is None:
            return False
        self.location = self.location if self.rules else Location.at(file[0])
        conditions: list[tuple[bool | None, bool | None]] = []  # this branch is taken; an earlier one was
        recipe: list[RecipeLine] | None = None
        rules: list[MakeRule] = []
        lines = _join_continuations(*file)
        for text, location in lines:
            self._count_operation()
            is_active = all(is_taken is not False for is_taken, _ in conditions)
            is_conditional = any(is_taken is None for is_taken, _ in conditions)
            prefix = self.variables.get(".RECIPEPREFIX", MakeVariable("")).text[:1] or "\t"
            if text.startswith(prefix) and recipe is not None:
                if is_active:
                    recipe.append(RecipeLine(text[1:].replace(f"\n{prefix}", "\n"), location, is_conditional))
                    for rule in rules:
                        rule.recipe = recipe
                continue
            statement = re.split(r"(?<!\\)#", " ".join(map(str.strip, text.split("\\\n"))), maxsplit=1)[0].strip()
            keyword, argument = _split_keyword(statement)
            if keyword in _CONDITIONALS:
                conditions.append((self._evaluate_conditional(statement), False))
            elif keyword == "else" and conditions:
                was_taken = evaluate_any(conditions.pop())
                is_taken = self._evaluate_conditional(argument) if argument else True
                conditions.append((is_taken and evaluate_not(was_taken) if was_taken is not True else False, was_taken))
            elif keyword == "endif":
                del conditions[-1:]
            elif keyword == "define":
                body = "\n".join(iter(lambda: next(lines, ("endef",))[0].strip(), "endef"))
                if is_active:
                    self.variables[argument.rstrip(":= ")] = MakeVariable(body, location)
            elif is_active and statement:
                rules = self._read_statement(statement, location, is_conditional)
                # Each double-colon rule adds to the recipe of its target.
                recipe = ([*rules[0].recipe] if "::" in statement else []) if rules else None
        return True

    def _evaluate_conditional(self, statement: str) -> bool | None:
        keyword, argument = _split_keyword(statement)
        if keyword.endswith("def"):
            result = is_nonempty(self.expand(f"$({argument})"))
        else:
            operands = (
                split_arguments(argument, 0)[0] if argument[:1] == "(" else re.findall(r"""["'](.*?)["']""", argument)
            )
            result = are_equal(*(self.expand(text).strip() for text in operands)) if len(operands) == 2 else None
        return evaluate_not(result) if keyword.startswith("ifn") else result

    def _read_statement(self, statement: str, location: Location, is_conditional: bool) -> list[MakeRule]:
        """Return the rules that `statement` declares, to which the following recipe lines belong."""
        keyword, argument = _split_keyword(statement)
        if assignment := _ASSIGNMENT.fullmatch(statement):
            self._assign(self.variables, assignment, location, is_conditional)
        elif keyword in ("include", "-include", "sinclude"):
            for pattern in self.expand(argument).split():
                for reference in self._expand_glob(pattern):
                    self.include(reference)
        elif keyword == "export":
            self.exported_names.update(self.expand(argument).split())
            self.exports_all |= not argument
        elif match := _RULE.fullmatch(statement):
            targets = self.expand(match[1]).split()
            targets = targets or [".EMPTY"]  # it still has a recipe
            self.has_unknown_rules |= not is_constant("".join(targets))
            rules = [self.rules.setdefault(target, MakeRule()) for target in targets]
            for target, rule in zip(targets, rules, strict=True):
                if assignment := _ASSIGNMENT.fullmatch(match[2].strip()):
                    self._assign(rule.variables, assignment, location, is_conditional)
                else:
                    pattern, _, prerequisites = self.expand(match[2]).rpartition(":")
                    if "%" in pattern:
                        rule.stem = substitute_pattern(pattern.strip(), "%", target)
                    rule.prerequisites += prerequisites.replace("|", " ").split()
                if match[3]:
                    rule.recipe = [RecipeLine(match[3], location, is_conditional)]
            return rules
        elif "$" in keyword:
            self.expand(statement)
        elif keyword not in ("unexport", "vpath", "undefine", "override", "private"):
            self.has_syntax_error = True  # such as a recipe that is indented with spaces
        return []

    def _assign(
        self, variables: dict[str, MakeVariable], assignment: re.Match[str], location: Location, is_conditional: bool
    ) -> None:
        modifiers, name, operator, text = assignment.groups()
        previous = variables.get(name) or self.variables.get(name)
        if "export" in modifiers:
            self.exported_names.add(name)
        if (name in self._overrides and "override" not in modifiers) or (operator == "?=" and previous):
            return
        if is_conditional or operator == "!=":
            text = UNKNOWN_TEXT
        elif operator[0] == ":":
            text = create_constant(self.expand(text)).text
        variables[name] = MakeVariable(f"{previous.text} {text}" if operator == "+=" and previous else text, location)


def _split_keyword(statement: str) -> tuple[str, str]:
    keyword, argument, *_ = *statement.split(None, 1), "", ""
    return keyword, argument


def _join_continuations(path: str, text: str) -> Iterator[tuple[str, Location]]:
    line = 1
    for logical_line in re.split(r"(?<!\\)\n", text):
        last_line = line + logical_line.count("\n")
        yield logical_line, Location(path, line, (line, last_line))
        line = last_line + 1

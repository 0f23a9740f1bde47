"""Calls: a function of the suite's own files is interpreted, a library is modelled, and other code is not read."""

import ast
import sys
from collections.abc import Hashable

from goesred.frameworks.python.abstract.trace import UNPACKED, Call, Check, Site
from goesred.frameworks.python.abstract.values import (
    EXTERNAL_ORIGINS,
    NONE,
    SCORE_ORIGINS,
    Choice,
    Class,
    Condition,
    Container,
    Function,
    ListValue,
    Operation,
    Origins,
    Record,
    Reference,
    Scope,
    Value,
    format_fields,
    get_text,
    list_elements,
)
from goesred.frameworks.python.interpreter.expressions import YIELDED
from goesred.frameworks.python.interpreter.modules import Modules
from goesred.frameworks.python.interpreter.statements import RETURNED
from goesred.frameworks.python.libraries.deepeval_metrics import Metric
from goesred.frameworks.python.libraries.dispatch import call_library_function, call_library_method
from goesred.frameworks.python.project import Project

type Arguments = dict[Hashable, Value]

GENERATOR = "generator"  # the key of the list of what a generator function yields
_MAX_CALL_DEPTH = 12
_PROCESS_NAMES = ("subprocess.", "os.system", "os.exec", "runpy.", "importlib.", "unittest.", "builtins.e")


class Interpreter(Modules):
    def __init__(self, project: Project | None, own_paths: set[str]) -> None:
        super().__init__(project)
        self._own_paths = own_paths  # the suite and its `conftest.py` files
        self._stack: list[ast.AST] = []

    def create_call(self, site: Site, arguments: Arguments | None = None) -> Call:
        return Call(
            self.trace, site, arguments or {}, lambda *callback: self.invoke(site, *callback), self.contains_assertion
        )

    def evaluate_call(self, scope: Scope, node: ast.Call) -> Value:
        callee = self.evaluate(scope, node.func)
        positional = self.evaluate_items(scope, node.args)
        arguments: Arguments = dict(enumerate(positional.items)) if positional.is_exact else {UNPACKED: positional}
        for keyword in node.keywords:
            value = self.evaluate(scope, keyword.value)
            if keyword.arg:
                arguments[keyword.arg] = value
            elif isinstance(value, Record) and value.kind == "dict" and value.is_exact:
                arguments |= value.fields
            else:
                arguments[UNPACKED] = Operation("unpacked", value, arguments.get(UNPACKED, NONE))
        return self.call_value(self.create_call(Site(scope.file.path, node), arguments), callee)

    def call_value(self, call: Call, callee: Value) -> Value:
        result = None
        match callee:
            case Function() if self._is_read(callee.scope, call.site) or self.is_metric_factory(callee):
                return self.call_function(callee, call.arguments)
            case Class():
                result = self._instantiate(call, callee)
            case Reference():
                result = call_library_function(call, callee)
            case Operation("attribute", [receiver, name]):
                result = call_library_method(call, receiver, get_text(name) or "")
            case Record(kind="evaluator"):
                result = call_library_method(call, callee, "__call__")
        return result or self._call_unread_code(call, callee)

    def invoke(self, site: Site, callback: Value, origins: Origins) -> Value:
        """Call `callback` with unknown arguments that have `origins`."""
        return self.call_value(self.create_call(site, {UNPACKED: Value("argument", origins)}), callback)

    def read_property(self, getter: Function) -> Value:
        is_read = getter.scope.file.path in self._own_paths
        return (
            self.call_function(getter, {})
            if is_read
            else Value(getter.key, EXTERNAL_ORIGINS | (getter.receiver or NONE).origins)
        )

    def call_function(self, function: Function, arguments: Arguments) -> Value:
        trace, node = self.trace, function.node
        if node in self._stack or len(self._stack) >= _MAX_CALL_DEPTH:
            return trace.record_unread_call(function.key, EXTERNAL_ORIGINS, contains_assertion=True)
        scope = Scope(
            function.scope.file, function.scope, len(trace.conditions), self._bind_parameters(function, arguments)
        )
        trace.has_other_check |= any(map(self.contains_assertion, function.decorators))
        self._stack.append(node)
        try:
            if isinstance(node, ast.Lambda):
                return self.evaluate(scope, node.body)
            always_jumps = self.execute_block(scope, node.body)
        finally:
            self._stack.pop()
        if isinstance(yielded := scope.variables.get(YIELDED), ListValue):
            yielded.is_exact, yielded.key = False, GENERATOR
            return yielded
        results = scope.variables.get(RETURNED)
        if not isinstance(results, ListValue):
            return NONE
        result = results.items.pop() if always_jumps else NONE
        for guard, item in reversed([*zip(results.guards, results.items, strict=False)]):
            result = Choice(guard, item, result)
        return result

    def _is_read(self, scope: Scope, site: Site) -> bool:
        return scope.file.path in self._own_paths or scope.file.path == site.path

    def _bind_parameters(self, function: Function, arguments: Arguments) -> dict[str, Value]:
        parameters, unpacked = function.node.args, arguments.get(UNPACKED)
        positional = [
            *filter(None, [function.receiver]),
            *(item for key, item in arguments.items() if isinstance(key, int)),
        ]
        names = [item.arg for item in (*parameters.posonlyargs, *parameters.args)]
        variables = dict(zip(names, positional, strict=False))
        keywords: Arguments = {key: item for key, item in arguments.items() if not isinstance(key, int)}
        for name in [*names[len(positional) :], *(item.arg for item in parameters.kwonlyargs)]:
            fallback = (
                Value(name, unpacked.origins)
                if unpacked
                else function.defaults.get(name) or Value(name, EXTERNAL_ORIGINS)
            )
            variables[name] = keywords.pop(name, fallback)
        if parameters.vararg:
            variables[parameters.vararg.arg] = unpacked or self.trace.mark_local(ListValue(positional[len(names) :]))
        if parameters.kwarg:
            record = variables[parameters.kwarg.arg] = self.trace.mark_local(Record("dict", "dict", keywords))
            record.is_exact = unpacked is None
        return variables

    def _instantiate(self, call: Call, cls: Class) -> Value | None:
        """Return None if code that is not read constructs the instance."""
        if any(base.startswith("deepeval.") and base.endswith(("Metric", "Eval")) for base in cls.external_bases):
            return self.trace.mark_local(Metric(cls.key, call, cls))
        has_initializer = cls.find_member("__init__") is not None
        if not self._is_read(cls.scope, call.site) or (not has_initializer and call.get(UNPACKED)):
            return None
        fields = {} if has_initializer else _bind_dataclass_fields(cls, call.arguments)
        instance = self.trace.mark_local(Record("instance", cls.key, fields, cls))
        instance.is_exact = not any(base.endswith("Settings") for base in cls.external_bases)  # from the environment
        if has_initializer:
            self.call_value(call, self.read_attribute(instance, "__init__"))
        else:
            self.trace.has_other_check |= self.contains_assertion(cls)  # as a validator can
            if cls.external_bases and call.origins:  # a base such as pydantic's validates the arguments
                self.trace.record_unread_call(cls.key, call.origins)
        return instance

    def _call_unread_code(self, call: Call, callee: Value) -> Value:
        values = [callee, *call.arguments.values()]
        inputs = call.origins | (callee.origins - EXTERNAL_ORIGINS)
        if isinstance(callee, Function) and callee.receiver:
            inputs |= callee.receiver.origins
        for value in call.arguments.values():
            if isinstance(value, Function) and self._is_read(value.scope, call.site):
                inputs |= call.invoke(value, call.origins | EXTERNAL_ORIGINS).origins
        key = f"{callee.key}({format_fields(call.arguments)})"
        contains_assertion = any(map(self.contains_assertion, values))
        result = self.trace.record_unread_call(key, inputs, contains_assertion=contains_assertion)
        origin = self.trace.unread_calls[-1]
        origin.is_standard_library = _is_standard_library(callee)
        if isinstance(callee, Function) and self.contains_assertion(callee):
            self.trace.helper_checks[origin] = Check(callee.key, call.site, Condition(Value(key)), inputs)
        if isinstance(callee, Function | Class):  # a check can move into its file
            origin.key += callee.scope.file.digest
        for value in call.arguments.values():
            value = value.operands[0] if isinstance(value, Operation) and value.operator == "attribute" else value
            if isinstance(value, Container) and _may_be_output_parameter(value):
                value.is_exact = False
                value.propagate_origins(result)
        return result


def _is_standard_library(callee: Value) -> bool:
    """Return whether `callee` is in the standard library and runs no other code, or is a method of its result."""
    if isinstance(callee, Reference):
        return callee.name.partition(".")[0] in sys.stdlib_module_names and not callee.name.startswith(_PROCESS_NAMES)
    origins = callee.origins - SCORE_ORIGINS - EXTERNAL_ORIGINS
    return bool(origins) and all(origin.is_standard_library for origin in origins)


def _may_be_output_parameter(container: Container) -> bool:
    return not list_elements(container) or (isinstance(container, Record) and not container.fields)


def _bind_dataclass_fields(cls: Class, arguments: Arguments) -> Arguments:
    statements = (*ancestor.node.body for ancestor in reversed(cls.ancestors))
    names = [
        item.target.id for item in statements if isinstance(item, ast.AnnAssign) and isinstance(item.target, ast.Name)
    ]
    return {names[key] if isinstance(key, int) and key < len(names) else key: item for key, item in arguments.items()}

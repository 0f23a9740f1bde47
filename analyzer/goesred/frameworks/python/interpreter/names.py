"""Variables, imports and attributes."""

import ast
import builtins
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable

from goesred.frameworks.python.abstract.trace import Trace
from goesred.frameworks.python.abstract.values import (
    EXTERNAL_ORIGINS,
    Class,
    Constant,
    Function,
    Record,
    Reference,
    Scope,
    Value,
)
from goesred.frameworks.python.libraries.containers import store_member
from goesred.frameworks.python.libraries.deepeval_metrics import Metric, get_metric_attribute
from goesred.frameworks.python.libraries.results import ResultNode
from goesred.frameworks.python.project import Project

_BUILTIN_NAMES = {*dir(builtins), "exit", "quit"}


class Module(Value):
    """A module or package of the repository. The key is its path without `.py` or `/__init__.py`."""

    __slots__ = ("stem",)

    def __init__(self, stem: str) -> None:
        self.stem = stem
        super().__init__(posixpath.basename(stem), EXTERNAL_ORIGINS)


class _LazyImport(Value):
    """An imported name. Its module is interpreted only if the name is used."""

    __slots__ = ("resolve",)

    def __init__(self, name: str, resolve: Callable[[], Value]) -> None:
        self.resolve = resolve
        super().__init__(name, EXTERNAL_ORIGINS)


class Names(ABC):
    def __init__(self, project: Project | None) -> None:
        self.project = project  # None if only the suite's own file may be read
        self.trace = Trace()
        self._resolving: set[Value] = set()

    @abstractmethod
    def load_module(self, path: str) -> Scope | None: ...

    @abstractmethod
    def read_property(self, getter: Function) -> Value: ...

    def read_variable(self, scope: Scope, name: str) -> Value:
        if value := self.find_variable(scope, name):
            return value
        return (
            Reference(f"builtins.{name}", name, frozenset())
            if name in _BUILTIN_NAMES
            else Value(name, EXTERNAL_ORIGINS)
        )

    def find_variable(self, scope: Scope, name: str) -> Value | None:
        while name not in scope.variables and scope.parent:
            scope = scope.parent
        if not scope.parent and name in scope.file.global_names:
            return Value(name, EXTERNAL_ORIGINS | scope.variables.get(name, Value("")).origins)
        if value := scope.variables.get(name):
            return self.resolve_import(self.trace.resolve_choice(value))
        return None if name in _BUILTIN_NAMES else self._find_in_star_imports(scope, name)

    def write_variable(self, scope: Scope, name: str, value: Value) -> None:
        if name in scope.outer_names:
            while scope.parent and (name in scope.outer_names or name not in scope.variables):
                scope = scope.parent
            if not scope.parent:
                self.trace.record_unread_call("shared state", value.origins)
        scope.variables[name] = self.trace.merge_assignment(scope.variables.get(name), value, scope.condition_depth)

    def resolve_import(self, value: Value) -> Value:
        if not isinstance(value, _LazyImport) or value in self._resolving:
            return value
        self._resolving.add(value)
        try:
            return value.resolve()
        finally:
            self._resolving.discard(value)

    def bind_imports(self, scope: Scope, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.asname or alias.name.partition(".")[0]
                module = self._find_module(scope, alias.name, 0)
                if not alias.asname and (depth := alias.name.count(".")):
                    module = (
                        Module(module.stem.rsplit("/", depth)[0]) if isinstance(module, Module) else Reference(name)
                    )
                scope.variables[name] = module
            elif alias.name == "*":
                scope.star_imports.append(self._find_module(scope, node.module or "", node.level))
            else:
                scope.variables[alias.asname or alias.name] = self._import_name(scope, node, alias.name)

    def read_attribute(self, value: Value, name: str) -> Value:
        member = None
        match value:
            case Reference():
                return Reference(f"{value.name}.{name}", f"{value.key}.{name}", value.origins)
            case Module():
                return self._find_module_member(value, name) or Value(name, EXTERNAL_ORIGINS)
            case Metric():
                return get_metric_attribute(value, name)
            case ResultNode():
                member = value.attributes.get(name)
            case Record(is_exact=True) if value.kind != "dict" and name in value.fields:
                return self.trace.resolve_choice(value.fields[name])
            case Record(cls=Class() as cls):
                member = cls.find_member(name)
                member = member if value.is_exact or isinstance(member, Function) else None
            case Class():
                member = value.find_member(name)
        if isinstance(member, Function):
            return self._bind_method(member, value)
        attribute = self.trace.read_unknown_member("attribute", value, Constant(name))
        if isinstance(value, Class | Function) or (isinstance(value, Record) and value.kind == "instance"):
            attribute.origins |= EXTERNAL_ORIGINS  # code that is not read may have set it
        return member or attribute

    def write_attribute(self, owner: Value, name: str, value: Value) -> None:
        """An attribute of a class or module is shared, so other code may assign it too."""
        path = self.project.get_module_path(owner.stem) if self.project and isinstance(owner, Module) else None
        if scope := owner.scope if isinstance(owner, Class) else self.load_module(path) if path else None:
            scope.variables[name] = Value(name, value.origins | EXTERNAL_ORIGINS)
        store_member(self.trace, owner, name, value)

    def _bind_method(self, method: Function, owner: Value) -> Value:
        is_class_method = method.has_decorator("builtins.classmethod")
        if method.has_decorator("builtins.staticmethod") or (isinstance(owner, Class) and not is_class_method):
            return method
        bound = method.bind(owner)
        is_property = method.has_decorator("builtins.property", "functools.cached_property")
        return self.read_property(bound) if is_property else bound

    def _find_module(self, scope: Scope, name: str, level: int) -> Value:
        stem = self.project and self.project.find_module_stem(scope.file.path, name, level)
        return Module(stem) if stem else Reference("." * level + name)

    def _import_name(self, scope: Scope, node: ast.ImportFrom, name: str) -> Value:
        module = self._find_module(scope, node.module or "", node.level)
        if isinstance(module, Module):
            return _LazyImport(name, lambda: self.read_attribute(module, name))
        return self._find_module(scope, f"{node.module or ''}.{name}".lstrip("."), node.level)

    def _find_module_member(self, module: Module, name: str) -> Value | None:
        assert self.project
        path = self.project.get_module_path(module.stem)
        scope = self.load_module(path) if path else None
        member = self.find_variable(scope, name) if scope else None
        if member and not isinstance(member, _LazyImport):
            return member
        stem = f"{module.stem}/{name}"
        return Module(stem) if self.project.get_module_path(stem) or self.project.tree.is_directory(stem) else None

    def _find_in_star_imports(self, scope: Scope, name: str) -> Value | None:
        for module in reversed(scope.star_imports):
            if isinstance(module, Module) and module not in self._resolving:
                self._resolving.add(module)
                member = self._find_module_member(module, name)
                self._resolving.discard(module)
                if member:
                    return member
        match scope.star_imports:
            case [Reference() as module]:
                return self.read_attribute(module, name)
        return None

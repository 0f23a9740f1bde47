"""Builtins, the standard library and logging."""

from goesred.frameworks.python.abstract.trace import UNPACKED, Call
from goesred.frameworks.python.abstract.values import (
    NO_RETURN,
    NONE,
    Condition,
    Constant,
    Container,
    Function,
    ListValue,
    Operation,
    Origin,
    Record,
    Reference,
    Value,
    get_number,
    list_elements,
)

_OUTPUT_NAMES = ("builtins.print", "pprint.", "rich.print", "traceback.print_", "sys.stdout.", "sys.stderr.")
_LOGGING_PACKAGES = ("logging.", "loguru.", "structlog.", "rich.")
_PURE_NAMES = (
    "builtins.", "math.", "statistics.", "re.", "textwrap.", "time.", "datetime.", "json.dumps", "json.loads",
    "os.getenv", "os.environ.get", "os.path.", "asyncio.sleep", "pytest.approx",
)  # fmt: skip
_UNREAD_BUILTINS = {f"builtins.{name}" for name in ("eval", "exec", "open", "input", "setattr", "locals", "globals")}
_IDENTITY_NAMES = {"asyncio.run", "asyncio.wait_for", "asyncio.create_task", "tqdm.tqdm", "textwrap.dedent"}
_EXIT_NAMES = {"sys.exit", "os._exit", "builtins.exit", "builtins.quit"}
_LIST_NAMES = {"builtins.list", "builtins.tuple", "builtins.set"}
_DICT_NAMES = {"builtins.dict", "collections.defaultdict", "collections.Counter", "collections.OrderedDict"}


def call_standard_function(call: Call, name: str) -> Value | None:
    """Return None if `name` is not modelled."""
    trace, first = call.trace, call.get(0)
    if name in _EXIT_NAMES:
        return exit_process(call, first or NONE)
    if name.startswith(_OUTPUT_NAMES) and not _writes_to_file(call):
        return NONE
    if name.startswith(_LOGGING_PACKAGES):
        return Reference(f"{name}()", origins=frozenset())
    if first and (name in _IDENTITY_NAMES or (name == "builtins.float" and get_number(first) is not None)):
        return first
    if name == "asyncio.gather":
        return Operation("gather", *call.arguments.values())
    if name in _LIST_NAMES:
        copy = trace.mark_local(ListValue(list_elements(first) if first else ()))
        copy.is_exact = not first or (isinstance(first, ListValue) and first.is_exact)
        return copy
    if name in _DICT_NAMES:
        record = trace.mark_local(Record("dict", "dict", dict(call.arguments)))
        record.is_exact = not first and UNPACKED not in call.arguments
        return record
    if name == "builtins.enumerate" and isinstance(first, ListValue) and first.items:
        pairs = trace.mark_local(ListValue(ListValue([Value("index"), item]) for item in first.items))
        pairs.is_exact = first.is_exact
        return pairs
    if name == "builtins.getattr" and first and (attribute := call.get(1)):
        result = trace.read_unknown_member("getattr", first, attribute)
        result.origins |= call.origins
        return result
    if name == "builtins.setattr" and isinstance(first, Container):
        first.is_exact = False
    if not name.startswith(_PURE_NAMES) or name in _UNREAD_BUILTINS or name == "builtins.print":
        return None
    # `map` and the like call their arguments.
    if name in ("builtins.map", "builtins.filter") and not isinstance(first, Function):
        return None
    arguments = [
        call.invoke(item, call.origins) if isinstance(item, Function) else item for item in call.arguments.values()
    ]
    result = Operation(name.removeprefix("builtins."), *arguments)
    if name.startswith(("time.", "datetime.")):
        result.origins |= {Origin(name)}
    return result


def exit_process(call: Call, code: Value) -> Value:
    if not isinstance(code, Constant) and code.origins:
        call.trace.require("exit", call.site, Condition(code, False), "SystemExit")
    elif not isinstance(code, Constant) or code.value:
        call.trace.record_failure("exit", call.site, "SystemExit")
    call.trace.record_jump()
    return NO_RETURN


def _writes_to_file(call: Call) -> bool:
    file = call.get("file")
    return file is not None and not file.key.startswith("sys.")

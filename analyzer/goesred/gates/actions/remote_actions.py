"""Executes a `uses` step whose code is not interpreted."""

import posixpath

from msgspec.structs import replace

from goesred.formats import MappingNode
from goesred.gates.actions.nodes import get_location, get_mapping
from goesred.gates.actions.scope import Scope
from goesred.gates.context import TraceContext, create_setting
from goesred.gates.programs.external import execute_inline_code
from goesred.gates.references import ACTION_NAMES
from goesred.gates.shell.frame import Frame, Invocation
from goesred.gates.shell.unread import add_unknown_outputs, execute_unread_code
from goesred.gates.state import Script, State
from goesred.languages.partial_text import resolve_path
from goesred.messages import Message
from goesred.model.runs import describe_unknown_gate
from goesred.patterns import compile_lazily

# They run no suite, and do not fail because of its results.
_UTILITY_ACTION = compile_lazily(
    r"upload|download|cache|checkout|setup|comment|slack|discord|notify|pages|paths-filter|changed-files"
)
_EVAL_ACTION = compile_lazily(r"eval")


def execute_remote_action(context: TraceContext, node: MappingNode, state: State, scope: Scope) -> list[State]:
    name, location = str(node.get("uses")).partition("@")[0], get_location(node, "uses")
    inputs = scope.evaluate_entries(get_mapping(node, "with"), state)
    settings = frozendict(
        (key, create_setting(value.text, value.export_location or location)) for key, value in inputs.items()
    )
    if result := context.execute_run([name.lower()], state, location, settings):
        return [add_unknown_outputs(context, final, result[0], sets_environment=False) for final in result[1]]
    arguments = [name, *(value.text for value in inputs.values())]
    call = Invocation(arguments, state, Frame(Script("", location)), location)
    if name == "actions/github-script":
        return execute_inline_code(context, call, inputs["script"].text if "script" in inputs else "")
    source: str | None = ""
    if name.startswith("./"):
        paths = (resolve_path("", posixpath.join(name, file_name)) for file_name in ACTION_NAMES)
        source = next(filter(None, (path and context.files.read_text(path) for path in paths)), None)
    elif _UTILITY_ACTION.search(name.lower()) and not _EVAL_ACTION.search(name.lower()):
        return [add_unknown_outputs(context, state, "", sets_environment=not name.startswith("actions/"))]
    call = replace(call, state=add_unknown_outputs(context, state, "", sets_environment=True))
    return execute_unread_code(
        context, call, source, describe_unknown_gate(location, Message(t"the action {name} is not read"))
    )

"""The `goesred` command: arguments, output and exit code."""

import gc
import os
import resource
import sys
lazy import argparse
lazy from contextlib import suppress
lazy from functools import partial
lazy from importlib import import_module
lazy from pathlib import Path
lazy from typing import NoReturn, TextIO

lazy from msgspec.structs import replace

from goesred import PROMPTFOO_VERSION, VERSION
lazy from goesred.limits import MAX_MEMORY_BYTES, LimitExceededError
lazy from goesred.model.stock_answers import STOCK_ANSWERS
lazy from goesred.pipeline.review import review_trees
lazy from goesred.policy.local import load_local_policy
lazy from goesred.report import json_report, markdown_report, patch_report, sarif_report, text_report
lazy from goesred.report.escaping import escape_control_characters, render_plain
lazy from goesred.report.outcome import ReviewOutcome, describe_unanalyzed_parts
lazy from goesred.report.suite_details import REPORTED_ANSWER_ID
lazy from goesred.report.terminal import Terminal
lazy from goesred.repository.checkout import Checkout, CheckoutError
lazy from goesred.repository.tree import Tree

# Other libraries may rely on the side effects of their imports.
_LAZILY_IMPORTING_PACKAGES = sys.stdlib_module_names | {"goesred", "msgspec", "rapidfuzz", "yaml"}
# Every run needs these, so they load while git lists the working tree.
_COMMON_MODULES = ("yaml", "goesred.pipeline.review", "goesred.policy.document", "goesred.rules.registry")
_FORMATS = ("text", "json", "sarif", "markdown", "patch")
_FORMATS_WITH_FIXES = ("sarif", "patch")


class UsageError(Exception):
    pass


def main() -> NoReturn:
    # An analysis allocates millions of objects and little garbage, so collecting or freeing them only costs time.
    gc.disable()
    # Imports are most of a small run, and each run needs only some of the modules.
    sys.set_lazy_imports_filter(_allows_lazy_imports)
    sys.set_lazy_imports("all")
    # The data limit excludes mapped files, so the git that inherits it can still open large packs.
    with suppress(ValueError):  # a lower hard limit stays in force
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    options = _build_parser().parse_args()
    _import_msgspec()
    try:
        os._exit(_run_command(options))
    except (UsageError, CheckoutError, LimitExceededError, OSError) as error:
        _print_error(str(error))
    except MemoryError:
        _print_error(f"the report exceeds the limit of {MAX_MEMORY_BYTES >> 30} GB of memory")
    except KeyboardInterrupt:
        os._exit(130)
    os._exit(2)


def _import_msgspec() -> None:
    """Hide `typing_extensions`, which msgspec needs only on older Pythons, and which takes 5% of a small run."""
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    import_module("msgspec")
    del sys.modules["typing_extensions"]


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="goesred",
        description="Find eval tests that cannot go red. Calls no model, runs nothing and writes no file.",
        epilog="exit codes: 0 clean; 1 a finding at or above --fail-on; 2 bad usage, refused input or no suite found",
        allow_abbrev=False,
        formatter_class=partial(argparse.HelpFormatter, width=80),  # detecting the width imports `shutil`
    )
    add = parser.add_argument
    add(
        "path",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="PATH",
        help="a repository, or a directory or config in it",
    )
    add("--config", action="append", type=Path, default=[], metavar="FILE", help="check only this config; may repeat")
    add("--base", metavar="REF", help="count only what is new since the merge base with REF")
    add("--format", choices=_FORMATS, default="text", help="default: text; patch prints the fixes for `git apply`")
    add("--json", action="store_const", const="json", dest="format", help="short for --format json")
    add("--verbose", action="store_true", help="also list each case that cannot go red, and findings that are not new")
    add("--fail-on", choices=("error", "warning", "info"), help="the lowest severity that exits 1; default: error")
    add("--policy", type=Path, metavar="FILE", help="the organisation's policy, merged under the repository's")
    add("-v", "--version", action="version", version=f"goesred {VERSION} (promptfoo {PROMPTFOO_VERSION})")
    return parser


def _run_command(options: argparse.Namespace) -> int:
    if sys.stdout is None:
        raise UsageError("stdout is closed")
    path: Path = options.path
    if not path.exists():
        raise UsageError(f"{path}: no such file or directory")
    if options.policy and (options.policy.is_dir() or not options.policy.exists()):
        raise UsageError(f"--policy {options.policy}: {'not a file' if options.policy.exists() else 'no such file'}")
    directory, files = (path, options.config) if path.is_dir() else (path.parent, [path, *options.config])
    directory = directory.resolve()
    checkout = Checkout(directory)
    configs = list(dict.fromkeys(_resolve_config_path(file, checkout.root) for file in files))
    within = "" if configs else "/".join(directory.relative_to(checkout.root).parts)
    checkout.start_listing()
    for name in _COMMON_MODULES:
        import_module(name)
    base = None if options.base is None else checkout.read_merge_base(options.base)
    head = checkout.read_working_tree()
    for config in configs:
        if config not in head.entries:
            raise UsageError(f"{config}: not read, since git ignores it or it is in a submodule; pass it as PATH")
    policy = load_local_policy(checkout, head, options.base, options.policy)
    policy = replace(policy, fail_on=options.fail_on or policy.fail_on)
    fixes, answer_ids = options.format in _FORMATS_WITH_FIXES, _select_stock_answers(options)
    report = review_trees(
        head, policy, base=base, configs=configs, within=within, fixes=fixes, stock_answers=answer_ids
    )
    if base is None and not report.suites:
        raise UsageError(f"no eval suite found in {directory}; name one with --config")

    outcome = ReviewOutcome(report, policy)
    _write_output(sys.stdout, _render_report(outcome, head, options))
    if options.format != "text":
        _write_output(sys.stderr, outcome.status_line + "\n")
    for suite in outcome.refused:
        _print_error(f"{suite.config}: {render_plain(describe_unanalyzed_parts(suite)[0])}")
    return outcome.exit_code


def _allows_lazy_imports(importer: str | None, *_: object) -> bool:
    package = (importer or "").partition(".")[0]
    return package in _LAZILY_IMPORTING_PACKAGES or package.startswith("tree_sitter")


def _select_stock_answers(options: argparse.Namespace) -> list[str]:
    """Grading takes time, so request only the answers that the output shows."""
    if options.format == "json":
        return list(STOCK_ANSWERS)
    is_shown = options.format not in _FORMATS_WITH_FIXES and (options.base is not None or options.verbose)
    return [REPORTED_ANSWER_ID] if is_shown else []


def _resolve_config_path(file: Path, root: Path) -> str:
    if not file.is_file():
        raise UsageError(f"{file}: {'not a file' if file.exists() else 'no such file'}")
    absolute = file.parent.resolve() / file.name  # `Tree` follows a symlinked config
    if not absolute.is_relative_to(root):
        raise UsageError(f"{file}: outside {root}; pass its repository as PATH")
    return absolute.relative_to(root).as_posix()


def _render_report(outcome: ReviewOutcome, head: Tree, options: argparse.Namespace) -> str | bytes:
    match options.format:
        case "json":
            return json_report.render_json(outcome)
        case "sarif":
            return sarif_report.render_sarif(outcome, head)
        case "markdown":
            return markdown_report.render_markdown_report(outcome, _list_arguments(options))
        case "patch":
            patch = patch_report.render_patch(outcome.new, head)
            if sys.stdout.isatty():
                return "\n".join(map(escape_control_characters, patch.decode(errors="replace").split("\n")))
            return patch
    return text_report.render_text(outcome, Terminal.from_stream(sys.stdout), verbose=options.verbose)


def _list_arguments(options: argparse.Namespace) -> list[str]:
    """Return the arguments that reproduce this report."""
    flags = [("--base", options.base), ("--fail-on", options.fail_on), ("--policy", options.policy)]
    flags += [("--config", file) for file in options.config]
    arguments = [*(flag, str(value)) for flag, value in flags if value]
    return arguments if options.path == Path() else [str(options.path), *arguments]


def _write_output(stream: TextIO, output: str | bytes) -> None:
    with suppress(BrokenPipeError):  # `goesred | head` still exits with the verdict
        stream.buffer.write(output.encode(errors="backslashreplace") if isinstance(output, str) else output)
        stream.buffer.flush()


def _print_error(message: str) -> None:
    _write_output(sys.stderr, f"goesred: {escape_control_characters(message)}\n")

"""The `goesred-bot` command. Imports are lazy, so a subcommand loads only what it uses."""

import argparse
import io
import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
lazy import asyncio
lazy import calendar
lazy from datetime import date

from goesred import VERSION
lazy from goesred_bot.commands.audit.command import run_audit
lazy from goesred_bot.commands.demo.command import run_demo
lazy from goesred_bot.commands.doctor.command import print_ruleset, run_doctor
lazy from goesred_bot.commands.report.command import run_report
lazy from goesred_bot.commands.serve import run_server
lazy from goesred_bot.settings import SettingsError, load_settings

_FORMATS = ("text", "json", "markdown", "html")


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = _build_parser().parse_args(argv)
    try:
        return int(arguments.run_command(arguments))
    except SettingsError as error:
        print(f"goesred-bot: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # `goesred-bot audit acme | head`
        os._exit(141)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="goesred-bot",
        description="The GitHub App that stops pull requests from adding eval tests that cannot go red.",
        epilog="Settings are GOESRED_* environment variables: see docs/operations.md.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add_command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return subparsers.add_parser(name, help=summary, description=summary, epilog=epilog)

    for name, summary, port in (
        ("serve", "receive webhooks and review pull requests", 8000),
        ("worker", "review pull requests from the shared queue, without receiving webhooks", 8001),
    ):
        server = add_command(name, summary)
        server.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
        server.add_argument("--port", type=_parse_port, default=port, help="0 picks a free port (default: %(default)s)")
        server.set_defaults(run_command=_run_server_command, is_worker=name == "worker")

    demo = add_command("demo", "review a pull request on a local mock of GitHub, without credentials")
    demo.add_argument("--repo", type=Path, metavar="DIR", help="a git repository of yours; it is only read")
    demo.add_argument("--base", metavar="REF", help="the branch that the pull request would merge into")
    demo.add_argument("--head", metavar="REF", help="the commit that it proposes (default: the working tree)")
    demo.set_defaults(run_command=lambda arguments: run_demo(arguments.repo, arguments.base, arguments.head))

    summary = "check the app, its webhook, database and policy, and say what to fix"
    doctor = add_command("doctor", summary, "exit code 1: a check failed")
    doctor.add_argument(
        "repository",
        nargs="?",
        type=_parse_repository_name,
        metavar="OWNER/REPO",
        help="also show this repository's policy, and verify that it requires the check",
    )
    doctor.add_argument(
        "--ruleset", action="store_true", help="only print the ruleset for the organisation, or OWNER/REPO"
    )
    doctor.set_defaults(run_command=_run_doctor_command)

    summary = "count the eval cases that cannot fail across an organisation; posts nothing"
    audit = add_command("audit", summary, "exit code 1: a repository was not read")
    audit.add_argument("organization", metavar="ORG", help="where the app is installed")
    help_text = "default: text; ruleset prints one that requires the check in the repositories that have suites"
    _add_format_options(audit, (*_FORMATS, "ruleset"), help_text)
    audit.set_defaults(run_command=_run_audit_command)

    report = add_command("report", "show what the app has caught, from its database")
    report.add_argument(
        "--since",
        type=_parse_start_time,
        default="30d",
        help="days, weeks or a date: 90d, 12w, 2027-01-31 (default: %(default)s)",
    )
    _add_format_options(report, _FORMATS, "default: text")
    report.set_defaults(run_command=lambda arguments: run_report(load_settings(), arguments.since, arguments.format))
    return parser


def _add_format_options(parser: argparse.ArgumentParser, formats: Sequence[str], help_text: str) -> None:
    parser.add_argument("--format", choices=formats, default="text", help=help_text)
    parser.add_argument("--json", action="store_const", const="json", dest="format", help="short for --format json")


def _parse_start_time(text: str) -> int:
    """Return Unix seconds. A date means its start in UTC."""
    now = int(time.time())
    if match := re.fullmatch(r"0*([1-9][0-9]{0,5})([dw])", text):
        return max(now - int(match[1]) * (7 if match[2] == "w" else 1) * 86400, 0)
    try:
        start_time = calendar.timegm(date.fromisoformat(text).timetuple())
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a period such as 30d or 12w, or a date such as 2027-01-31"
        ) from None
    if start_time > now:
        raise argparse.ArgumentTypeError(f"{text} is in the future")
    return max(start_time, 0)


def _parse_port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 65536):
        raise argparse.ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)


def _parse_repository_name(text: str) -> str:
    if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", text, re.ASCII):
        raise argparse.ArgumentTypeError("must look like acme/shop")
    return text


def _run_server_command(arguments: argparse.Namespace) -> int:
    settings = load_settings()  # before the server's imports, so that a bad setting is reported at once
    return run_server(settings, arguments.host, arguments.port, is_worker=arguments.is_worker)


def _run_doctor_command(arguments: argparse.Namespace) -> int:
    if arguments.ruleset:
        return asyncio.run(print_ruleset(load_settings(), for_organization=arguments.repository is None))
    return asyncio.run(run_doctor(load_settings(), arguments.repository))


def _run_audit_command(arguments: argparse.Namespace) -> int:
    return asyncio.run(run_audit(load_settings(), arguments.organization, arguments.format))

"""The entry point of `goesred-bot demo`."""

import signal
from pathlib import Path

from goesred.repository.checkout import CheckoutError
from goesred_bot.commands.demo.scenario import create_checkout_scenario, create_example_scenario
from goesred_bot.commands.demo.server import start_server
from goesred_bot.commands.demo.steps import run_steps
from goesred_bot.commands.demo.view import DemoView
from goesred_bot.sandbox import Sandbox, SandboxError
from goesred_bot.settings import SettingsError


def run_demo(directory: Path | None, base: str | None, head: str | None) -> int:
    if base is None and (directory or head):
        raise SettingsError("--repo and --head need --base, the branch that the pull request would merge into")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwinds the stack, which stops the server
    view = DemoView()
    try:
        scenario = create_checkout_scenario(directory or Path(), base, head) if base else create_example_scenario()
        with Sandbox() as github, start_server(github) as server_url:
            for number, step in enumerate(run_steps(scenario, github, server_url), 1):
                if number == 1:
                    view.print_header(server_url, github.url)
                view.print_step(number, step)
    except (CheckoutError, SandboxError) as error:
        raise SettingsError(error) from None
    except FileNotFoundError as error:
        raise SettingsError(f"the demo needs {error.filename}, which was not found") from None
    view.print_footer(scenario.footer)
    return 0

"""Builds repositories with Python eval suites."""

from textwrap import dedent, indent

SUITE_PATH = "tests/test_support.py"
WORKFLOW_PATH = ".github/workflows/evals.yml"
IMPORTS = """\
import contextlib, os, sys, unittest
import pytest
from deepeval import assert_test, evaluate
from deepeval.metrics import *
from deepeval.test_case import LLMTestCase
from langsmith import expect, testing as t
from bot import answer
"""


def build_test(body, name="test_refund", parameters="", question="'How long?'"):
    """Return a test in which `reply` is the system's answer and `case` is its test case."""
    setup = f"reply = answer({question})\ncase = LLMTestCase(input={question}, actual_output=reply)\n"
    return f"def {name}({parameters}):\n{indent(setup + dedent(body).strip(), '    ')}\n"


def build_repository(*parts, version="==4.3.1", files=frozendict()):
    source = IMPORTS + "".join(dedent(part).lstrip("\n") for part in parts)
    bot = "import llm\ndef answer(question):\n    return llm.complete(question)\n"
    return {SUITE_PATH: source, "bot.py": bot, "requirements.txt": f"deepeval{version}\n", **files}


def build_workflow(*commands, name="Evals"):
    steps = "".join(f"      - name: {name}\n        run: {command}\n" for command in commands)
    return {WORKFLOW_PATH: f"on: pull_request\njobs:\n  evals:\n    runs-on: ubuntu-latest\n    steps:\n{steps}"}

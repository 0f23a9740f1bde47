"""Braintrust scripts, and the commands that run them."""

from itertools import product

_PREAMBLE = """\
import sys

from braintrust import Eval, Reporter
from scripted import answer


def matches(output, expected):
    return float(output == expected)


def report_eval(evaluator, result, verbose, jsonl):
    return all(row.scores["matches"] >= 0.8 for row in result.results)


data = [{"input": "How long?", "expected": "You have 30 days."}]
result = Eval("support", data=data, task=answer, scores=[matches], no_send_logs=True)
"""
_ENDINGS = [
    "",
    "if any(row.scores['matches'] < 0.8 for row in result.results):\n    sys.exit(1)",
    "Reporter('bar', report_eval, lambda results, verbose, jsonl: all(results))",
    "Reporter('bar', report_eval, lambda results, verbose, jsonl: True)",
    "if any(row.scores['matches'] < 0.8 for row in result.results):\n    sys.exit(0)",
    "sys.exit(0 if all(row.scores['matches'] for row in result.results) else 1)",
    "try:\n    assert all(row.scores['matches'] for row in result.results)\nexcept AssertionError:\n    print('low')",
    "def main():\n    for row in result.results:\n        if not row.scores['matches']:\n            return 1\n"
    "if __name__ == '__main__':\n    raise SystemExit(main())",
]
SCRIPT_PATH = "eval_support.py"
_COMMANDS = [f"python {SCRIPT_PATH}", f"braintrust eval --no-send-logs {SCRIPT_PATH}"]
SCRIPTS = [(f"{_PREAMBLE}{ending}\n", command) for ending, command in product(_ENDINGS, _COMMANDS)]

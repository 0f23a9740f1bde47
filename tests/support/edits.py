"""Classifies an edit to one case."""

import yaml

from tests.support.suites import CONFIG, review_files

PREAMBLE = "prompts: ['Answer: {{question}}']\nproviders: [openai:gpt-4o-2024-08-06]\n"


def create_assertion(type_name, value=None, **keys):
    return {"type": type_name} | ({} if value is None else {"value": value}) | keys


def create_test(*assertions, description="refund", question="Can I get my money back?", **keys):
    return {"description": description, "vars": {"question": question}, "assert": [*map(dict, assertions)]} | keys


def create_files(*tests, path=CONFIG, files=None, **keys):
    return {path: PREAMBLE + yaml.safe_dump(keys | {"tests": list(tests)}, sort_keys=False)} | (files or {})


def list_changes(base_assertions, head_assertions):
    base, head = (create_files(create_test(*assertions)) for assertions in (base_assertions, head_assertions))
    return review_files(head, base).changes


def list_kinds(base_assertions, head_assertions):
    return [change.kind for change in list_changes(base_assertions, head_assertions)]

import re
import runpy

import pytest

from goesred.rules.registry import list_rule_documentation
from tests.support.suites import CONFIG, build_config, review_files
from tests.support.tools import ROOT

RULES = {rule.id: rule for rule in list_rule_documentation()}
WORKING_TEST = "tests: [{vars: {question: Hello}, assert: [{type: contains, value: Welcome}]}]\n"


def parse_examples(rule):
    found = {}
    for label, body in re.findall(r"^(\w+):\n\n```yaml\n(.*?)```", RULES[rule].body, re.DOTALL | re.MULTILINE):
        if named := re.match(r"# (\S+)\n", body):
            found[label] = {CONFIG: build_config(WORKING_TEST), named[1]: body}
        elif body.startswith("providers:"):
            found[label] = {CONFIG: body + WORKING_TEST}
        else:
            found[label] = {CONFIG: build_config(body)}
    return found


@pytest.mark.parametrize("rule", RULES)
def test_the_reported_example_triggers_the_rule_and_the_accepted_one_is_clean(rule):
    files = parse_examples(rule)
    new = {
        label: {f.rule for f in review_files(files[label], files.get("Base")).findings if f.status == "new"}
        for label in ("Reported", "Accepted")
    }
    unhonoured = {"graded-assertion-without-threshold"} if rule == "invalid-ignore" else set()
    assert new == {"Reported": {rule} | unhonoured, "Accepted": set()}


def test_the_manual_is_current():
    script = runpy.run_path(str(ROOT / "scripts/generate_rules_page.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["render_page"](), "run scripts/generate_rules_page.py"

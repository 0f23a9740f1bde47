"""The example summary in docs/review.md is real output. To regenerate it: python -m tests.test_manual"""

import re

from goesred.messages import Message
from goesred.pipeline.review import review_trees
from goesred.policy.document import POLICY_PATH, parse_policy
from goesred_bot.commands.demo.scenario import build_example_files
from goesred_bot.plan import Change, plan_review
from tests.support.suites import Repository
from tests.support.tools import ROOT

PAGE = ROOT / "docs/review.md"
EXAMPLE_PATTERN = re.compile(r"(?<=<!-- summary -->\n).*(?=<!-- /summary -->)", re.DOTALL)


def render_example():
    base_files, edited_files = build_example_files()
    repository = Repository()
    base, head = repository.build_tree(base_files), repository.build_tree(base_files | edited_files)
    policy = parse_policy(base_files[POLICY_PATH].encode(), Message(t"{POLICY_PATH} on {'main'}"))
    report = review_trees(head, policy, base=base, fixes=True, stock_answers=["no-idea"])
    head_files = {path: head.read(path) for path in edited_files}
    plan = plan_review(report, policy, Change("URL", "HEAD", "BASE", "main", {}, head_files), [], may_comment=False)
    summary = re.sub(r"\[(`[^`]+`)\]\(URL[^)]*\)", r"\1", plan.summary).replace("### ", "#### ")
    return "".join(f"> {line}".rstrip() + "\n" for line in f"### {plan.title}\n\n{summary}".splitlines()) + "\n"


def test_the_example_summary_is_current():
    assert EXAMPLE_PATTERN.search(PAGE.read_text())[0] == render_example(), "run: python -m tests.test_manual"


if __name__ == "__main__":
    PAGE.write_text(EXAMPLE_PATTERN.sub(lambda _: render_example(), PAGE.read_text()))

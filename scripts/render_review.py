"""Renders what the app writes during `goesred-bot demo` as a PNG, in a layout like GitHub's. Needs `chromium`.

The README's image: python scripts/render_review.py docs/review.png
"""

import argparse
import re
import shutil
from html import escape
from pathlib import Path

import cmarkgfm
from cmarkgfm.cmark import Options
from playwright.sync_api import sync_playwright

from goesred_bot.commands.demo.scenario import create_checkout_scenario, create_example_scenario
from goesred_bot.commands.demo.server import start_server
from goesred_bot.commands.demo.steps import Step, run_steps
from goesred_bot.sandbox import ReviewComment, Sandbox

BROWSER_ARGUMENTS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
SUGGESTION_PATTERN = re.compile(r'<pre lang="suggestion"><code>(.*?)</code></pre>', re.DOTALL)
STYLE = """
body { width: 820px; margin: 20px; font: 14px/1.5 system-ui, sans-serif; color: #1f2328; }
h2 { font-size: 15px; margin: 20px 0 8px; } h3 { font-size: 16px; margin: 14px 0 8px; } p, ul { margin: 8px 0; }
a { color: #0969da; text-decoration: none; } summary { color: #59636e; margin-top: 6px; }
code, pre { font: 12px/1.6 ui-monospace, monospace; background: #eff1f3; border-radius: 5px; }
code { font-weight: inherit; padding: 2px 4px; white-space: break-spaces; }
pre code { padding: 0; } pre { padding: 8px; overflow: auto; }
table { border-collapse: collapse; display: block; overflow: auto; margin: 8px 0; }
td, th { border: 1px solid #d1d9e0; padding: 5px 12px; }
section { border: 1px solid #d1d9e0; border-radius: 6px; margin: 8px 0 8px 18px; overflow: hidden; }
header { background: #f6f8fa; padding: 7px 14px; color: #59636e; } header b { color: #1f2328; }
article { padding: 2px 14px 8px; border-top: 1px solid #d1d9e0; }
button { float: right; font: 600 12px system-ui; padding: 3px 12px; border: 1px solid #afb8c1; border-radius: 6px; }
.success { color: #1a7f37; } .failure { color: #d1242f; } .neutral { color: #59636e; }
.removed, .added { margin: 0; border-radius: 0; padding: 2px 8px; }
.removed { background: #ffebe9; } .added { background: #dafbe1; }
"""


def convert_markdown(markdown: str) -> str:
    return cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_HARDBREAKS)


def format_box(header: str, body: str = "") -> str:
    return f"<section><header>{header}</header>{f'<article>{body}</article>' if body else ''}</section>"


def format_review_comment(step: Step, comment: ReviewComment) -> str:
    lines = (step.pull.repository.read_file(comment.path, comment.commit_id) or b"").decode().splitlines(keepends=True)
    old_text = escape("".join(lines[(comment.start_line or comment.original_line) - 1 : comment.original_line]))
    body = SUGGESTION_PATTERN.sub(
        lambda match: f'<pre class="removed">{old_text}</pre><pre class="added">{match[1]}</pre>',
        convert_markdown(comment.body),
    )
    return format_box(f"<b>goesred</b> reviewed <code>{escape(comment.path)}:{comment.original_line}</code>", body)


def format_step(number: int, step: Step, is_complete: bool) -> str:
    run, symbol = step.run, {"success": "✔", "failure": "✘"}.get(step.run.conclusion or "", "●")
    buttons = "".join(f"<button>{action['label']}</button>" for action in run.actions)
    header = f'<span class="{run.conclusion}">{symbol}</span> <b>goesred</b> — {escape(run.title)}{buttons}'
    summary = run.summary if is_complete else run.summary.partition("\n")[0] * ("refused" in run.title)
    boxes = [format_box("<b>goesred</b> commented", convert_markdown(item.body)) for item in step.issue_comments]
    if is_complete and step.review_comments:
        boxes.append(format_box("<b>goesred</b> reviewed", convert_markdown(step.pull.reviews[-1].body)))
    comments = [item for item in step.review_comments if is_complete or item.suggestion is not None]
    boxes += [format_review_comment(step, comment) for comment in comments]
    return "".join(
        [f"<h2>{number}. {escape(step.caption)}</h2>", *boxes, format_box(header, convert_markdown(summary))]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path)
    parser.add_argument("--repo", type=Path, help="review this repository, and include every comment and summary")
    parser.add_argument("--base", default="main")
    options = parser.parse_args()
    is_complete = options.repo is not None
    scenario = create_checkout_scenario(options.repo, options.base, None) if is_complete else create_example_scenario()
    with Sandbox() as github, start_server(github) as server_url:
        steps = enumerate(run_steps(scenario, github, server_url), 1)
        body = "".join(format_step(number, step, is_complete) for number, step in steps)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_ARGUMENTS)
        page = browser.new_page(viewport={"width": 860, "height": 100}, device_scale_factor=1 if is_complete else 2)
        page.set_content(f"<!doctype html><style>{STYLE}</style>{body}")
        page.screenshot(path=options.output, full_page=True)


if __name__ == "__main__":
    main()

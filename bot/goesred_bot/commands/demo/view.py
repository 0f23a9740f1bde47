"""Prints a check run and its comments. No line starts with repository text or contains its control characters."""

import re
from collections.abc import Iterable, Iterator
from difflib import unified_diff

from markdown_it.tree import SyntaxTreeNode

from goesred.report.escaping import escape_control_characters, truncate_text
from goesred.report.terminal import BOLD, CYAN, DIM, GREEN, RED, YELLOW
from goesred_bot.commands.console import MAX_LINE_WIDTH, Console
from goesred_bot.commands.demo.markdown import get_plain_text, parse_visible_blocks, render_block
from goesred_bot.commands.demo.steps import Step
from goesred_bot.plan.marker import parse_markers
from goesred_bot.sandbox import PullRequest, ReviewComment

_CONCLUSION_STYLES = {"success": ("✓", GREEN), "failure": ("✗", RED)}
_DIFF_COLORS = {"-": RED, "+": GREEN}
_FINDINGS_HEADING = re.compile(r"[\d,]+ (error|warning|note)s?: ")
_GUTTER = "  │ "


class DemoView:
    def __init__(self) -> None:
        self._console = Console()
        self._colorize, self._terminal = self._console.colorize, self._console.terminal
        self._width = max((self._terminal.width or MAX_LINE_WIDTH) - len(_GUTTER), 30)

    def print_header(self, server_url: str, github_url: str) -> None:
        urls = self._colorize(f"the real server on {server_url}, a mock of GitHub on {github_url}", DIM)
        self._console.write(f"{self._colorize('●', RED)} {self._colorize('goesred', BOLD)}  {urls}")

    def print_footer(self, text: str) -> None:
        self._console.write("\n" + self._colorize(text, DIM))

    def print_step(self, number: int, step: Step) -> None:
        self._console.write("\n" + self._colorize(f"{number}. {escape_control_characters(step.caption)}", BOLD))
        self._print_check(step, is_first=number == 1)
        for issue_comment in step.issue_comments:
            self._print_quoted("comment in the conversation", CYAN, self._render_markdown(issue_comment.body))
        for comment in sorted(step.review_comments, key=lambda comment: (comment.path, comment.original_line)):
            label = self._format_label(
                "comment", comment.path, comment.original_line, parse_markers(comment.body)[0].rule
            )
            color = RED if "\n**Error" in comment.body else YELLOW
            self._print_quoted(label, color, self._render_comment(step.pull, comment))
        for annotation in step.run.annotations if step.review_comments else ():
            label = self._format_label("annotation", annotation["path"], annotation["start_line"], annotation["title"])
            color = RED if annotation["annotation_level"] == "failure" else YELLOW
            self._print_quoted(label, color, self._render_markdown(annotation["message"]))

    def _print_check(self, step: Step, *, is_first: bool) -> None:
        run = step.run
        symbol, color = _CONCLUSION_STYLES.get(run.conclusion or "", ("!", YELLOW))
        parts = [self._colorize(f"{symbol} {run.name}: {run.conclusion}", f"{BOLD};{color}"), run.title]
        parts += [self._colorize(f"[ {action['label']} ]", BOLD) for action in run.actions]
        parts.append(self._colorize(f"{step.duration * 1000:,.0f} ms", DIM))
        blocks = _select_summary_blocks(step) if is_first else parse_visible_blocks(run.summary)[:1]
        self._print_quoted("  ".join(parts), color, self._render_blocks(blocks))

    def _render_markdown(self, markdown: str) -> Iterator[str]:
        return self._render_blocks(parse_visible_blocks(markdown))

    def _render_blocks(self, blocks: Iterable[SyntaxTreeNode]) -> Iterator[str]:
        return (*render_block(block, self._terminal, self._width) for block in blocks)

    def _render_comment(self, pull: PullRequest, comment: ReviewComment) -> Iterator[str]:
        content = (pull.repository.read_file(comment.path, comment.commit_id) or b"").decode(errors="replace")
        first_line = comment.original_start_line or comment.original_line
        old_lines = content.split("\n")[first_line - 1 : comment.original_line]
        if comment.side == "RIGHT":
            yield from (self._format_code(f"> {line.strip()}", DIM) for line in old_lines[:1])
        for block in parse_visible_blocks(comment.body):
            if block.type != "fence":
                yield from render_block(block, self._terminal, self._width)
                continue
            yield self._colorize("Suggested change:", BOLD)
            for line in list(unified_diff(old_lines, block.content.split("\n")[:-1], n=1, lineterm=""))[3:]:
                yield self._format_code("…" if line.startswith("@@") else line, _DIFF_COLORS.get(line[0], DIM))

    def _format_label(self, kind: str, path: str, line: int, rule: str) -> str:
        location = self._colorize(f"{escape_control_characters(path)}:{line}", BOLD)
        return f"{kind} on {location}  {self._colorize(rule, DIM)}"

    def _print_quoted(self, label: str, color: str, lines: Iterable[str]) -> None:
        self._console.write(f"\n  {label}")
        for line in lines:
            self._console.write(f"{self._colorize(_GUTTER, color)}{line}".rstrip())

    def _format_code(self, line: str, color: str) -> str:
        return self._colorize(truncate_text(escape_control_characters(line), self._width), color)


def _select_summary_blocks(step: Step) -> Iterator[SyntaxTreeNode]:
    """Omit the sections of the summary that the step's comments repeat."""
    comment_blocks = (*parse_visible_blocks(comment.body) for comment in step.issue_comments)
    repeated_headings = {get_plain_text(block) for block in comment_blocks if block.type == "heading"}
    is_repeated = False
    for block in parse_visible_blocks(step.run.summary):
        if block.type == "heading":
            heading = get_plain_text(block)
            is_commented = step.review_comments and _FINDINGS_HEADING.match(heading)
            is_repeated = bool(is_commented) or heading in repeated_headings
        if not is_repeated:
            yield block

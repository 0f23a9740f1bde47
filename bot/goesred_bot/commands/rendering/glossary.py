"""Explains rule ids to a reader who was forwarded the document."""

from collections.abc import Container

from goesred.messages import Message
from goesred.rules.registry import list_rule_documentation
from goesred_bot.commands.rendering.document import Section


def build_rule_glossary(rule_ids: Container[str]) -> Section:
    items = [
        Message(f"`{rule_id}`: {summary}") for rule_id, summary, _ in list_rule_documentation() if rule_id in rule_ids
    ]
    return Section("What the rules report", items=items)

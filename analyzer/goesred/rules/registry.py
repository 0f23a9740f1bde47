"""All rules, in the order of the manual."""

from importlib import import_module
from typing import Any, NamedTuple

from goesred.model.rule_ids import RULE_IDS, RuleId
from goesred.model.violations import Rule, Violation

_MODULES = {rule_id: import_module(f"goesred.rules.{rule_id.replace('-', '_')}") for rule_id in RULE_IDS}
RULES: dict[str, Rule[Any]] = {rule_id: module.RULE for rule_id, module in _MODULES.items()}


class RuleDocumentation(NamedTuple):
    id: RuleId
    summary: str
    body: str  # Markdown


def apply_rules(context: object) -> list[Violation]:
    """Run every rule whose scope accepts `context`."""
    return [*rule.find_violations(context) for rule in RULES.values() if isinstance(context, rule.scope)]


def list_rule_documentation() -> list[RuleDocumentation]:
    parts = {rule_id: (module.__doc__ or "").partition("\n\n") for rule_id, module in _MODULES.items()}
    return [RuleDocumentation(rule_id, summary, body.strip()) for rule_id, (summary, _, body) in parts.items()]

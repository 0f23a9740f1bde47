"""The ruleset that makes the check required, in the JSON that GitHub imports."""

import json
from collections.abc import Sequence

from goesred_bot.publish.check_runs import CHECK_NAME

ALL_REPOSITORIES = ("~ALL",)
# Admins can bypass the rule, so that an outage of the app cannot block every merge.
_ORGANIZATION_ADMINS = {"actor_id": 1, "actor_type": "OrganizationAdmin", "bypass_mode": "always"}
_REPOSITORY_ADMINS = {"actor_id": 5, "actor_type": "RepositoryRole", "bypass_mode": "always"}


def render_ruleset(app_id: int, repository_names: Sequence[str] | None, name: str = CHECK_NAME) -> str:
    """Return an organization's ruleset for `repository_names`, or with None the ruleset of one repository.

    The rule is pinned to `app_id`; otherwise anybody with write access could report a passing check of the same name.
    """
    conditions = {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}}
    if repository_names:
        conditions["repository_name"] = {"include": list(repository_names), "exclude": []}
    parameters = {
        "required_status_checks": [{"context": CHECK_NAME, "integration_id": app_id}],
        "strict_required_status_checks_policy": False,
        "do_not_enforce_on_create": True,  # otherwise the first push to a new repository is rejected
    }
    ruleset = {
        "name": name,
        "target": "branch",
        "enforcement": "active",
        "bypass_actors": [_ORGANIZATION_ADMINS if repository_names else _REPOSITORY_ADMINS],
        "conditions": conditions,
        "rules": [{"type": "required_status_checks", "parameters": parameters}],
    }
    return json.dumps(ruleset, indent=2)

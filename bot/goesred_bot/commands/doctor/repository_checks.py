"""Checks one repository: its policy, and that it requires the check."""

from urllib.parse import quote

from goesred_bot.commands.doctor.policy_checks import check_repository_policy
from goesred_bot.commands.doctor.result import CheckResult, JsonObject, catch_github_errors
from goesred_bot.github.app import AppClient
from goesred_bot.github.client import Client
from goesred_bot.github.errors import await_optional
from goesred_bot.github.repository import Repository
from goesred_bot.publish.check_runs import CHECK_NAME

_TOPIC = "required check"
_IMPORT_FIX = "Save the output of goesred-bot doctor --ruleset, and import it under Settings → Rules → Rulesets."


async def check_repository(app: AppClient, app_data: JsonObject, repository_name: str) -> list[CheckResult]:
    installation = await await_optional(app.get_json(f"/repos/{repository_name}/installation"))
    if installation is None:
        fix = f"Check the name, or add the repository at {app_data['html_url']}/installations/new"
        return [CheckResult("failure", _TOPIC, f"The app is not installed on {repository_name}.", fix)]
    api = app.get_installation_client(installation["id"])
    data = await api.get_json(f"/repos/{repository_name}")
    repository, branch = Repository(api, data["id"], data["full_name"]), data["default_branch"]
    return [
        await catch_github_errors("repo policy", check_repository_policy(repository, branch)),
        await _check_required_status(api, app_data, repository_name, branch),
    ]


async def _check_required_status(api: Client, app_data: JsonObject, repository_name: str, branch: str) -> CheckResult:
    location = f"{branch} of {repository_name}"
    # On a plan without rulesets GitHub returns 403.
    rules = await await_optional(api.list_items(f"/repos/{repository_name}/rules/branches/{quote(branch)}"), 403) or []
    branch_data = await await_optional(api.get_json(f"/repos/{repository_name}/branches/{quote(branch)}")) or {}
    protection = branch_data.get("protection", {})
    checks = [
        *(check for rule in rules for check in rule.get("parameters", {}).get("required_status_checks", ())),
        *(protection.get("required_status_checks") or {}).get("checks", ()),
    ]
    app_ids = {check.get("integration_id") or check.get("app_id") for check in checks if check["context"] == CHECK_NAME}
    if not app_ids:
        return CheckResult(
            "failure", _TOPIC, f"Nothing requires {CHECK_NAME} on {location}, so it blocks no merge.", _IMPORT_FIX
        )
    if other_app_ids := app_ids - {app_data["id"], None, -1}:  # -1 is branch protection's "any source"
        message = f"{location} requires {CHECK_NAME} from another app ({min(other_app_ids)}), so no merge can pass."
        return CheckResult("failure", _TOPIC, message, f"Delete that rule. {_IMPORT_FIX}")
    if app_data["id"] not in app_ids:
        message = f"{location} accepts {CHECK_NAME} from any source, so anybody with write access can turn it green."
        return CheckResult(
            "warning", _TOPIC, message, f"In the rule, choose {app_data['name']} as the source of the check."
        )
    return CheckResult("ok", _TOPIC, f"{location} requires {CHECK_NAME}, from this app only.")

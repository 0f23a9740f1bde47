"""Checks the policy files, and says which layer each setting comes from."""

from goesred.policy.description import describe_layers, list_policy_warnings
from goesred.policy.document import POLICY_PATH, Policy, load_layer, merge_layers
from goesred.policy.parser import PolicyLayer, parse_layer
from goesred.report.escaping import render_plain
from goesred_bot.commands.doctor.result import CheckResult, JsonObject
from goesred_bot.github.app import AppClient
from goesred_bot.github.errors import await_optional
from goesred_bot.github.installation import InstallationClient
from goesred_bot.github.policies import ORGANIZATION_REPOSITORY, PolicyFetcher, PolicyFile
from goesred_bot.github.repository import Repository


async def check_organization_policy(app: AppClient, installation: JsonObject) -> CheckResult:
    account, api = installation["account"]["login"], app.get_installation_client(installation["id"])
    name = f"{account}/{ORGANIZATION_REPOSITORY}"
    if layer := await _load_layer(api, await PolicyFetcher().get_organization_file(api, account)):
        return _evaluate_policy("policy", account, merge_layers(layer, None))
    if installation["repository_selection"] != "all" and not await await_optional(api.get_json(f"/repos/{name}")):
        fix = f"If it contains a policy, add it to the app's repositories at {installation['html_url']}"
        return CheckResult("warning", "policy", f"The app cannot see {name}, so the defaults apply.", fix)
    return CheckResult("ok", "policy", f"There is no {POLICY_PATH} in {name}, so the defaults apply: mode block.")


async def check_repository_policy(repository: Repository, branch: str) -> CheckResult:
    files = await PolicyFetcher().fetch_files(repository, branch)
    layers = [await _load_layer(repository.installation, file) for file in files]
    return _evaluate_policy("repo policy", repository.full_name, merge_layers(*layers))


async def _load_layer(installation: InstallationClient, file: PolicyFile | None) -> PolicyLayer | None:
    if file is None:
        return None
    layer = parse_layer(file.content, file.origin)
    versions = await PolicyFetcher().get_versions(installation, file) if layer.invalid_settings else []
    return load_layer(file.content, file.origin, lambda: versions)


def _evaluate_policy(topic: str, subject: str, policy: Policy) -> CheckResult:
    warnings = list_policy_warnings(policy)
    sentences = map(render_plain, [*warnings, *describe_layers(policy)])
    message = " ".join([f"{subject} is in {policy.mode} mode.", *sentences])
    if any(layer and layer.problems for layer in (policy.organization_layer, policy.repository_layer)):
        return CheckResult("failure", topic, message, "Correct the invalid file.")
    if warnings:
        return CheckResult("warning", topic, message, "Remove what has no effect from the repository's file.")
    return CheckResult("ok", topic, message)

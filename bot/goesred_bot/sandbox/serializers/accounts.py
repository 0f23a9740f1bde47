"""Users, organisations, the app and its installations."""

from goesred_bot.sandbox.common import Json, format_timestamp
from goesred_bot.sandbox.state.base import BaseGitHub, BaseInstallation

PLACEHOLDER_TIMESTAMP = "2025-01-01T00:00:00Z"
_USER_LINKS = "avatar events followers following gists organizations received_events repos starred subscriptions"


def serialize_user(github: BaseGitHub, login: str) -> Json:
    url, user_id, name = github.url, github.get_user_id(login), login.removesuffix("[bot]")
    return {
        **{f"{link}_url": f"{url}/users/{name}/{link}" for link in _USER_LINKS.split()},
        "login": login,
        "id": user_id,
        "node_id": f"U_{user_id}",
        "type": "User" if name == login else "Bot",
        "url": f"{url}/users/{name}",
        "html_url": f"{url}/{name}",
        "gravatar_id": "",
        "site_admin": False,
    }


def serialize_organization(github: BaseGitHub, login: str) -> Json:
    return serialize_user(github, login) | {"type": "Organization"}


def serialize_app(github: BaseGitHub) -> Json:
    app = github.app
    return {
        "id": app.id,
        "node_id": f"A_{app.id}",
        "client_id": app.client_id,
        "slug": app.slug,
        "name": app.name,
        "description": "",
        "owner": serialize_organization(github, app.owner),
        "external_url": github.url,
        "html_url": f"{github.url}/apps/{app.slug}",
        "created_at": PLACEHOLDER_TIMESTAMP,
        "updated_at": PLACEHOLDER_TIMESTAMP,
        "permissions": app.permissions,
        "events": app.events,
    }


def serialize_installation(installation: BaseInstallation) -> Json:
    github = installation.github
    account = serialize_organization(github, installation.login)
    return {
        "id": installation.id,
        "account": account,
        "app_id": github.app.id,
        "app_slug": github.app.slug,
        "target_id": account["id"],
        "target_type": "Organization",
        "repository_selection": installation.selection,
        "access_tokens_url": f"{github.url}/app/installations/{installation.id}/access_tokens",
        "repositories_url": f"{github.url}/installation/repositories",
        "html_url": f"{github.url}/organizations/{installation.login}/settings/installations/{installation.id}",
        "permissions": installation.permissions,
        "events": installation.events,
        "created_at": installation.created_at,
        "updated_at": installation.created_at,
        "single_file_name": None,
        "suspended_at": format_timestamp() if installation.is_suspended else None,
        "suspended_by": serialize_user(github, "owner") if installation.is_suspended else None,
    }

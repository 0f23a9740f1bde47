"""The URLs of GitHub's web pages, and validation of a webhook URL."""

import ipaddress
from urllib.parse import urlsplit


def get_web_url(api_url: str) -> str:
    """For github.com and SUB.ghe.com the API has its own host; Enterprise Server serves it under /api/v3."""
    parts = urlsplit(api_url)
    return f"{parts.scheme}://{parts.netloc if parts.path else parts.netloc.removeprefix('api.')}"


def get_account_settings_url(api_url: str, login: str, *, is_personal: bool) -> str:
    return get_web_url(api_url) + ("/settings" if is_personal else f"/organizations/{login}/settings")


def find_webhook_url_problem(url: str, api_url: str) -> str | None:
    """Return why `url` is unsuitable, or None. A mock server on plain HTTP accepts any well-formed URL."""
    try:
        parts = urlsplit(url)
        is_well_formed = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_well_formed = False
    if not is_well_formed or " " in url or not url.isprintable():
        return "is not a URL such as https://goesred.example.com"
    if api_url.startswith("http://"):
        return None
    if _is_loopback(parts.hostname or ""):
        return "is this machine's own address, which GitHub cannot reach"
    return None if parts.scheme == "https" else "must start with https://, since webhooks describe private repositories"


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified

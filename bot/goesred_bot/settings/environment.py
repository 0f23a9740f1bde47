"""Settings from environment variables. An error message names the variable, never its value."""

import math
import os
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from goesred_bot.settings.credentials import CREDENTIALS_LOCATION, Credentials, CredentialsError, read_credentials_file

DEFAULT_API_URL = "https://api.github.com"


class SettingsError(Exception):
    """Ends the command with exit code 2 and this one-line message."""


@dataclass(frozen=True)
class Settings:
    data_directory: Path
    database_url: str = field(repr=False)
    api_url: str
    credentials: Credentials | None  # None until the setup has run
    metrics_token: str | None = field(repr=False)  # None disables /metrics
    max_analysis_processes: int
    job_timeout: float
    lease_duration: float
    sweep_interval: float
    drain_timeout: float
    history_days: float


def load_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    env = {name: value for name, value in environ.items() if value.strip()}  # deployments pass unset values as empty
    data_directory = Path(os.path.expanduser(env.get("GOESRED_DATA_DIR") or user_data_path("goesred"))).absolute()
    if os.path.isfile(data_directory):
        raise SettingsError("GOESRED_DATA_DIR is a file, not a directory")
    try:
        stored = read_credentials_file(data_directory) or Credentials("", "", "", DEFAULT_API_URL)
    except CredentialsError as error:
        raise SettingsError(error) from None
    api_url = _parse_api_url(env.get("GOESRED_GITHUB_API_URL") or stored.api_url)
    _validate_ca_bundle(env.get("SSL_CERT_FILE"))
    return Settings(
        data_directory=data_directory,
        database_url=_parse_database_url(env.get("GOESRED_DATABASE_URL", f"sqlite:///{data_directory}/jobs.sqlite")),
        api_url=api_url,
        credentials=_merge_credentials(env, stored, api_url),
        metrics_token=env.get("GOESRED_METRICS_TOKEN", "").strip() or None,
        max_analysis_processes=int(_parse_number(env, "GOESRED_ANALYSIS_PROCESSES", default=6, minimum=2)),
        job_timeout=_parse_number(env, "GOESRED_JOB_TIMEOUT", default=300, minimum=1),
        lease_duration=_parse_number(env, "GOESRED_LEASE", default=30, minimum=1),
        sweep_interval=_parse_number(env, "GOESRED_SWEEP_INTERVAL", default=3600, minimum=1),
        drain_timeout=_parse_number(env, "GOESRED_DRAIN_TIMEOUT", default=20, minimum=0),
        history_days=_parse_number(env, "GOESRED_HISTORY_DAYS", default=400, minimum=1),
    )


def _merge_credentials(env: Mapping[str, str], stored: Credentials, api_url: str) -> Credentials | None:
    """Each variable overrides its stored value, so that the key can be rotated alone."""
    private_key, key_source = _read_private_key(env) or (stored.private_key, CREDENTIALS_LOCATION)
    app_id = env.get("GOESRED_APP_ID", "").strip() or stored.app_id
    webhook_secret = env.get("GOESRED_WEBHOOK_SECRET") or stored.webhook_secret
    if not (app_id or private_key or webhook_secret):
        return None
    for name, value in (
        ("GOESRED_APP_ID", app_id),
        ("GOESRED_PRIVATE_KEY or GOESRED_PRIVATE_KEY_PATH", private_key),
        ("GOESRED_WEBHOOK_SECRET", webhook_secret),
    ):
        if not value:
            raise SettingsError(f"{name} is not set, though other credentials are")
    if not re.fullmatch(r"[0-9]{1,19}|Iv[\w.]{1,40}", app_id):
        raise SettingsError("GOESRED_APP_ID must be the app's numeric id or its client id")
    credentials = Credentials(app_id, private_key, webhook_secret, api_url)
    try:
        _ = credentials.signing_key
    except CredentialsError as error:
        raise SettingsError(f"{key_source} {error}") from None
    return credentials


def _read_private_key(env: Mapping[str, str]) -> tuple[str, str] | None:
    """Return the PEM text and the name of the variable that supplied it."""
    inline_key, key_path = env.get("GOESRED_PRIVATE_KEY"), env.get("GOESRED_PRIVATE_KEY_PATH")
    if inline_key and key_path:
        raise SettingsError("GOESRED_PRIVATE_KEY and GOESRED_PRIVATE_KEY_PATH are both set: unset one")
    if inline_key:
        return inline_key.replace("\\n", "\n"), "GOESRED_PRIVATE_KEY"  # env files cannot contain line breaks
    if not key_path:
        return None
    try:
        return Path(key_path).read_text(errors="replace"), "GOESRED_PRIVATE_KEY_PATH"
    except OSError as error:
        raise SettingsError(f"GOESRED_PRIVATE_KEY_PATH cannot be read: {error.strerror}") from None


def _validate_ca_bundle(path: str | None) -> None:
    if path is None:
        return
    try:
        ssl.create_default_context(cafile=path)
    except ssl.SSLError:
        raise SettingsError("SSL_CERT_FILE does not contain a certificate in PEM format") from None
    except OSError as error:
        raise SettingsError(f"SSL_CERT_FILE cannot be read: {error.strerror}") from None


def _parse_api_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return url.strip().rstrip("/")
    except ValueError:
        pass
    raise SettingsError(f"GOESRED_GITHUB_API_URL must be a URL such as {DEFAULT_API_URL} or https://HOST/api/v3")


def _parse_database_url(url: str) -> str:
    scheme, _, location = url.strip().partition("://")
    if scheme in ("postgres", "postgresql", "postgresql+psycopg"):
        return f"postgresql+psycopg://{location}"
    if scheme == "sqlite" and location.startswith("/") and location not in ("/", "/:memory:"):
        return url.strip()
    raise SettingsError("GOESRED_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE")


def _parse_number(env: Mapping[str, str], name: str, *, default: float, minimum: float) -> float:
    try:
        value = float(env.get(name, default))
    except ValueError:
        value = math.nan
    if not minimum <= value < math.inf:
        raise SettingsError(f"{name} must be a number of at least {minimum}")
    return value

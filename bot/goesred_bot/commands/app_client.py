"""The app's GitHub client, for a command that runs once."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from json import JSONDecodeError

from goesred_bot.github.app import AppClient
from goesred_bot.github.errors import GitHubError, RateLimitError
from goesred_bot.settings import Settings, SettingsError

NOT_AN_API = "GOESRED_GITHUB_API_URL names a web page, not GitHub's API (Enterprise Server: https://HOST/api/v3)"


@asynccontextmanager
async def open_app_client(settings: Settings, max_rate_limit_wait: float) -> AsyncIterator[AppClient]:
    """A failed request in the block ends the command with a one-line SettingsError."""
    if settings.credentials is None:
        raise SettingsError("there is no app yet: run goesred-bot serve and open the link that it prints")
    try:
        async with aclosing(AppClient(settings.credentials, max_rate_limit_wait)) as app:
            await app.get_identity()  # detects a wrong API URL
            yield app
    except (GitHubError, RateLimitError) as error:
        raise SettingsError(f"{error}; run goesred-bot doctor") from None
    except JSONDecodeError:
        raise SettingsError(NOT_AN_API) from None

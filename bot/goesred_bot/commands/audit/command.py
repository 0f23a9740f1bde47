"""Finds the installation, audits its repositories, records the totals and prints the report."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from goesred_bot.commands.app_client import open_app_client
from goesred_bot.commands.audit.cache import AuditCache, CacheEntry
from goesred_bot.commands.audit.organization import OrganizationAudit
from goesred_bot.commands.audit.progress import ProgressBar
from goesred_bot.commands.audit.result import AuditResult
from goesred_bot.github.installation import InstallationClient
from goesred_bot.settings import Settings, SettingsError
from goesred_bot.store.database import Database
from goesred_bot.store.errors import DatabaseError
from goesred_bot.store.history.recorder import HistoryRecorder
from goesred_bot.store.key_value import KeyValueStore
from goesred_bot.telemetry.logs import configure_logging
from goesred_bot.web.setup.ruleset import render_ruleset
lazy from goesred_bot.commands.audit.json_report import render_json
lazy from goesred_bot.commands.audit.sections import build_document
lazy from goesred_bot.commands.rendering.output import print_document

_MAX_SILENT_WAIT = 2  # seconds; the progress bar reports a longer rate limit


async def run_audit(settings: Settings, account: str, output_format: str) -> int:
    """Return 1 if a repository could not be read, so that a script does not treat the result as complete."""
    configure_logging()  # otherwise a failed analysis would be logged to stdout, in the report
    async with open_app_client(settings, _MAX_SILENT_WAIT) as app:
        installations = {item["account"]["login"].lower(): item for item in await app.list_installations()}
        if (data := installations.get(account.lower())) is None:
            raise SettingsError(f"the app is not installed on {account}, but on: {', '.join(installations) or 'none'}")
        if output_format == "ruleset" and data["account"]["type"] != "Organization":
            raise SettingsError(f"{account} is not an organisation; use goesred-bot doctor --ruleset {account}/REPO")
        result = await _audit_installation(settings, app.get_installation_client(data["id"]), data["account"]["login"])
        app_id = (await app.get_identity()).id
    if output_format == "ruleset":
        print(render_ruleset(app_id, _list_ruleset_repositories(result)))
    elif output_format == "json":
        print(render_json(result))
    else:
        print_document(build_document(result), output_format)
    return 1 if result.unread_count else 0


async def _audit_installation(settings: Settings, installation: InstallationClient, account: str) -> AuditResult:
    assert settings.credentials
    with closing(Database(settings.database_url)) as database:
        cache = AuditCache(KeyValueStore(database), installation.id, settings.credentials.private_key)
        entries: dict[int, CacheEntry] = {}
        has_database = False
        with _warn_on_database_error():
            if database.sqlite_path:
                await asyncio.to_thread(settings.data_directory.mkdir, mode=0o700, parents=True, exist_ok=True)
            await database.run_in_thread(database.create_tables)
            entries, has_database = await cache.load_entries(), True
        progress, result = ProgressBar(), None
        try:
            audit = OrganizationAudit(installation, settings.max_analysis_processes, progress, entries)
            result = await audit.audit_repositories(account)
            return result
        finally:
            progress.clear_line()
            if has_database:
                with _warn_on_database_error():
                    await cache.save_entries(entries)
                    if result:
                        await HistoryRecorder(database).record_audit(result.create_history_totals())


@contextmanager
def _warn_on_database_error() -> Iterator[None]:
    try:
        yield
    except (DatabaseError, OSError) as error:
        reason = f"GOESRED_DATA_DIR cannot be written: {error.strerror}" if isinstance(error, OSError) else error
        print(f"goesred-bot: this audit is not recorded, because {reason}", file=sys.stderr)


def _list_ruleset_repositories(result: AuditResult) -> list[str]:
    """Include the repositories that may have suites, and `.github`, so that a change cannot break its policy."""
    names = {
        summary.name.partition("/")[2]
        for summary in result.repositories
        if summary.suites or summary.excluded_suites or summary.error or summary.name.endswith("/.github")
    }
    if not names:
        raise SettingsError(f"no repository of {result.account} has an eval suite, so a ruleset would cover nothing")
    return sorted(names)

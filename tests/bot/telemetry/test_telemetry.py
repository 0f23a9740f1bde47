"""Metrics and logs, and what they must never contain."""

import json
import re
import subprocess
import sys
from pathlib import Path

from goesred_bot.sandbox import return_bad_gateway, return_error
from tests.support.bot import Bot
from tests.support.history import run_report
from tests.support.pull_files import POLICY_PATH, UNRELATED_CHANGE, WEAK_CHANGE, build_config, build_weak_case

CANARY = "canary7391"


def test_probes_metrics_and_logs_follow_a_delivery(bot, github, installation, repo):
    check_count, sample_count = (
        bot.get_metric("goesred_checks_total", conclusion="failure"),
        bot.get_metric("goesred_time_to_check_seconds_count"),
    )
    repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    assert [bot.get(probe).status_code for probe in ("/healthz", "/readyz")] == [200, 200]
    assert bot.get_metric("goesred_checks_total", conclusion="failure") == check_count + 1
    assert bot.get_metric("goesred_time_to_check_seconds_count") == sample_count + 1
    assert (
        4980
        < bot.get_metric("goesred_github_quota_remaining", installation=str(installation.id), resource="core")
        < 5000
    )
    lines = [
        line
        for line in map(json.loads, bot.output.splitlines())
        if line.get("delivery") == github.webhooks.deliveries[-1].guid
    ]
    assert {line["event"] for line in lines} == {"delivery queued", "check completed", "job done"}


def test_every_metric_and_setting_is_documented(bot):
    root = Path(__file__).parents[3]
    manual = (root / "docs/operations.md").read_text()
    metrics = re.findall(r"^# TYPE (goesred_\w+)(?<!_created) ", bot.get_metrics_text(), re.MULTILINE)
    settings = re.findall(r"GOESRED_[A-Z_]+", (root / "bot/goesred_bot/settings/environment.py").read_text())
    assert metrics
    assert [name for name in metrics + settings if f"`{name}`" not in manual] == []


def test_no_secret_or_repository_text_reaches_a_log_metric_job_record_or_the_history(
    isolated_github, isolated_repo, tmp_path
):
    isolated_repo.commit({POLICY_PATH: f"{CANARY}: {CANARY}\n"})
    files = {
        f"{CANARY}/promptfooconfig.yaml": build_config(f"[file://{CANARY}.yaml, file://{CANARY}.py]"),
        f"{CANARY}/{CANARY}.yaml": build_weak_case(CANARY),
        f"{CANARY}/promptfooconfig.broken.yaml": f"{CANARY}: [{CANARY}",
    }
    with Bot(isolated_github, tmp_path) as bot:
        isolated_github.faults.inject("POST .*/reviews", return_bad_gateway())
        pull = isolated_repo.open_pull_request(files, title=CANARY, author=CANARY, send_webhook=False)
        pull.head_ref = CANARY
        pull.mark_ready()
        bot.wait_until_idle()
        assert CANARY in pull.check_runs[-1].summary
        assert CANARY in pull.comments[0].path
        for pattern in ("POST .*/reviews", "/compare/"):  # GitHub's errors can quote what we sent
            isolated_github.faults.inject(pattern, return_error(400, CANARY, [CANARY]))
            isolated_repo.open_pull_request(files | UNRELATED_CHANGE, title=f"{CANARY} {pattern}")
            bot.wait_until_idle()
        assert bot.get_log_events("review refused")
        assert bot.get_log_events("attempt failed")
        pull.merge()
        bot.wait_until_idle()
        report = run_report("--json", **bot.settings).stdout
        assert json.loads(report)["merged"]
        outputs = [bot.output, bot.get_metrics_text(), report]
        outputs += [path.read_text("latin-1") for path in tmp_path.iterdir()]
    app = isolated_github.app
    jwts = {call.headers["authorization"].split()[1] for call in isolated_github.requests if not call.token}
    assert pull.head_sha in "".join(outputs[3:])  # the job records are readable this way
    for secret in (CANARY, app.webhook_secret, app.pem.splitlines()[3], *isolated_github.tokens, *jwts):
        assert not any(secret in text for text in outputs)


def test_library_logs_have_tokens_and_exception_messages_redacted():
    script = f"""if True:
        import logging, goesred_bot.telemetry.logs
        goesred_bot.telemetry.logs.configure_logging()
        try:
            int({CANARY!r})
        except ValueError:
            logging.getLogger("library").exception("sent ghs_12_a.b-c")
    """
    line = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    assert CANARY not in line
    assert json.loads(line).items() >= {"event": "sent [token]", "error": "ValueError"}.items()

import subprocess
import sys

import pytest

from goesred.rules.model_aliases import ModelAlias, find_model_alias
from tests.support.tools import ROOT, require_node_package


@pytest.mark.parametrize(
    ("provider", "model", "pinned"),
    [
        ("openai:gpt-4o-mini", "gpt-4o-mini", "gpt-4o-mini-2024-07-18"),
        ("openai:chat:gpt-4", "gpt-4", "gpt-4-0613"),
        ("openai:gpt-3.5-turbo", "gpt-3.5-turbo", "gpt-3.5-turbo-0125"),
        ("openai:responses:gpt-5.4", "gpt-5.4", "gpt-5.4-2026-03-05"),
        ("openai:chatgpt-4o-latest", "chatgpt-4o-latest", None),
        ("openai:chat-latest", "chat-latest", None),
        ("anthropic:messages:claude-sonnet-4-5", "claude-sonnet-4-5", "claude-sonnet-4-5-20250929"),
        ("anthropic:claude-opus-4-0", "claude-opus-4-0", "claude-opus-4-20250514"),
        ("anthropic:claude-3-5-haiku-latest", "claude-3-5-haiku-latest", "claude-3-5-haiku-20241022"),
        ("vertex:gemini-2.0-flash", "gemini-2.0-flash", "gemini-2.0-flash-001"),
        ("google:gemini-flash-latest", "gemini-flash-latest", None),
        ("mistral:mistral-large-latest", "mistral-large-latest", "mistral-large-2512"),
        ("xai:grok-4", "grok-4", "grok-4-0709"),
        ("openrouter:~anthropic/claude-opus-latest", "~anthropic/claude-opus-latest", None),
        ("openrouter:openrouter/auto", "openrouter/auto", None),
        ("ollama:chat:llama3.1", "llama3.1", None),
        ("ollama:llama3.1:latest", "llama3.1:latest", None),
        ("groq:compound-latest", "compound-latest", None),
    ],
)
def test_aliases_are_detected(provider, model, pinned):
    assert find_model_alias(provider, {}) == ModelAlias(model, pinned)


NON_ALIASES = """
    openai:gpt-4o-2024-08-06 openai:gpt-4-0613 openai:gpt-5.6 openai:gpt-5-codex openai:chat openai:assistant:x-latest
    openai:chat:ft:gpt-4o:shop:v-latest openai:{{env.MODEL}}-latest anthropic:messages:claude-sonnet-4-6
    anthropic:claude-opus-5 google:gemini-2.5-flash vertex:gemini-1.5-pro-002 vertex:claude-sonnet-4-5@20250929
    bedrock:anthropic.claude-latest azure:chat:gpt-4o azure:chat:shop-latest mistral:mistral-medium xai:grok-4.3
    mistral:mistral-embed xai:grok-4.20-0309 openrouter:openai/gpt-4o ollama:chat:llama3.1:8b ollama:{{env.MODEL}}
    ollama:chat groq:gpt-4o echo file://run-latest https://example.com/api-latest exec:run-latest python:run-latest
"""


@pytest.mark.parametrize("provider", NON_ALIASES.split())
def test_pinned_and_undecidable_ids_are_not_aliases(provider):
    assert find_model_alias(provider, {}) is None


def test_the_config_names_the_model_only_where_promptfoo_reads_it():
    assert find_model_alias("openai:chat", {"model": "o3"}) == ModelAlias("o3", "o3-2025-04-16")
    assert find_model_alias("openai:chat:o3-2025-04-16", {"model": "o3"}) is None
    assert find_model_alias("openai:chat:o3", {"passthrough": {"model": "o3-2025-04-16"}}) is None
    assert find_model_alias("openai:video:sora-2", {"model": "sora-2-2025-10-06"}) is None
    assert find_model_alias("openai:chat", {"model": ["o3"]}) is None


def test_ids_on_a_custom_base_url_are_undecidable():
    assert find_model_alias("openai:gpt-4o", {"apiBaseUrl": "http://localhost:8000/v1"}) is None


def test_the_snapshot_table_matches_the_generator():
    command = [sys.executable, ROOT / "scripts/generate_model_snapshots.py", require_node_package("promptfoo")]
    assert (
        subprocess.check_output(command, text=True) == (ROOT / "analyzer/goesred/rules/model_snapshots.py").read_text()
    )

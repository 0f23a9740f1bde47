import re

from goesred import VERSION


def test_version_is_printed_without_importing_the_server(run_command):
    result = run_command("--version", PYTHONPROFILEIMPORTTIME="1")
    assert (result.returncode, result.stdout) == (0, f"goesred-bot {VERSION}\n")
    assert "argparse" in result.stderr
    assert not re.search("httpx|cryptography|asyncio", result.stderr)


def test_output_that_the_encoding_lacks_is_escaped(run_command):
    assert r"\u2713 key" in run_command("doctor", PYTHONIOENCODING="ascii").stdout

"""Most tests share one server, each in an installation of its own. A test that stops a server starts its own."""

import itertools

import pytest

from goesred_bot.sandbox import Options, Sandbox
from tests.support.bot import Bot
from tests.support.github_spec import validate_request
from tests.support.postgres import Postgres, find_bin_directory
from tests.support.pull_files import BASE_FILES
from tests.support.tools import ROOT

_LOGINS = (f"acme{number}" for number in itertools.count())


def assert_requests_conform(github):
    """Validate the requests against GitHub's OpenAPI description, if it is installed. `test_peers` skips without it."""
    if (ROOT / "tests/node/node_modules/@octokit/openapi").is_dir():
        assert not {problem for call in github.requests for problem in validate_request(call)}


@pytest.fixture(scope="session")
def shared_bot(tmp_path_factory):
    with Sandbox() as github, Bot(github, tmp_path_factory.mktemp("data")) as bot:
        bot.wait_until_idle()
        yield bot


@pytest.fixture
def bot(shared_bot):
    github = shared_bot.github
    github.requests.clear()
    yield shared_bot
    github.faults.clear()
    github.faults.latency = 0
    github.options = Options()
    shared_bot.wait_until_idle()
    errors, github.errors = github.errors, []
    assert not errors
    assert_requests_conform(github)


@pytest.fixture
def github(bot):
    return bot.github


@pytest.fixture
def installation(github):
    return github.install_app(next(_LOGINS))


@pytest.fixture
def repo(installation):
    return installation.create_repository("shop", BASE_FILES)


@pytest.fixture
def isolated_github():
    with Sandbox() as github:
        yield github
    assert_requests_conform(github)


@pytest.fixture
def isolated_repo(isolated_github):
    return isolated_github.install_app().create_repository("shop", BASE_FILES)


@pytest.fixture
def postgres():
    if not find_bin_directory():
        pytest.skip("needs the PostgreSQL server, which .ci/run installs")
    with Postgres() as cluster:
        yield cluster

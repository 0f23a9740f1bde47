import math

import httpx
import pytest

from goesred_bot.sandbox import (
    delay_response,
    return_bad_gateway,
    return_content_rate_limit,
    return_primary_rate_limit,
    return_secondary_rate_limit,
    run_before_response,
)


@pytest.mark.parametrize(("after_write", "review_count"), [(False, 0), (True, 1)])
def test_bad_gateway_before_or_after_the_write(github, pull, post_review, after_write, review_count):
    github.faults.inject("POST .*/reviews", return_bad_gateway(after_write=after_write))
    response = post_review()
    assert (response.status_code, response.text[:6], len(pull.reviews)) == (502, "<html>", review_count)


def test_injected_rate_limits_have_githubs_format(github, client, run_query):
    other = github.install_app("other")
    github.faults.inject("/pulls", return_secondary_rate_limit(), times=math.inf, installation=other)
    github.faults.inject("/pulls", return_secondary_rate_limit(429, retry_after=7))
    github.faults.inject("/pulls", return_content_rate_limit())
    github.faults.inject("/pulls|/graphql", return_primary_rate_limit(), times=2)
    secondary, content, primary = (client.get("pulls") for _ in range(3))
    assert (secondary.status_code, secondary.headers["retry-after"]) == (429, "7")
    assert (content.status_code, "content creation" in content.text) == (403, True)
    assert (primary.status_code, primary.headers["x-ratelimit-remaining"]) == (403, "0")
    assert run_query("{ rateLimit { cost } }")["errors"][0]["type"] == "RATE_LIMITED"
    assert client.get("pulls").is_success


def test_push_during_a_request(github, pull, client):
    old_sha = pull.head_sha
    github.faults.inject("/pulls/1", run_before_response(lambda: pull.push({"a": "a"})))
    assert client.get("pulls/1").json()["head"]["sha"] == pull.head_sha != old_sha


def test_delayed_response_blocks_no_other_request_but_counts_as_concurrent(github, client):
    github.faults.inject("/pulls", delay_response(3600))
    with pytest.raises(httpx.ReadTimeout):
        client.get("pulls", timeout=0.2)
    assert client.get("pulls").is_success
    github.options.concurrent_requests = 1
    assert client.get("pulls").status_code == 403


def test_random_faults_are_determined_by_the_seed(github, client):
    def get_statuses(seed):
        github.faults.inject_randomly(0.3, seed=seed)
        return [client.get("pulls").status_code for _ in range(40)]

    statuses = get_statuses(1)
    assert statuses == get_statuses(1) != get_statuses(2)
    assert 20 < statuses.count(200) < 36

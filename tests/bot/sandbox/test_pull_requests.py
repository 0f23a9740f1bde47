import pytest

from goesred_bot.sandbox import SandboxError

QUEUE_QUERY = """query($after: String) { repository(owner: "acme", name: "shop") { mergeQueue(branch: "main") {
    entries(first: 1, after: $after) {
        nodes { position pullRequest { number } baseCommit { oid } headCommit { oid } }
        pageInfo { endCursor hasNextPage }
    } } } }"""


def get_events(deliveries):
    return [(delivery.event, delivery.payload["action"], delivery.payload.get("reason")) for delivery in deliveries]


def test_pull_request_can_show_the_previous_head(pull, client):
    old_sha, new_sha = pull.head_sha, pull.push({"a": "b"}, stale_reads=1)
    assert [client.get("pulls/1").json()["head"]["sha"] for _ in range(2)] == [old_sha, new_sha]


def test_stack_is_in_the_stacked_event_and_in_reads_but_not_in_opened(github, repo, pull, client):
    upper = repo.open_pull_request({"a": "a"}, base=pull.head_ref)
    with pytest.raises(SandboxError, match="must be change-2"):
        repo.create_stack(upper, pull)
    repo.create_stack(pull, upper)
    _, opened, _, stacked = (delivery.payload for delivery in github.webhooks.deliveries)
    stack = stacked["pull_request"]["stack"]
    assert (stacked["action"], "stack" in opened["pull_request"]) == ("stacked", False)
    assert (stack["base"], stack["position"]) == ({"ref": "main", "sha": repo.branches["main"]}, 2)
    assert stack == client.get("pulls/2").json()["stack"] == client.get("pulls").json()[0]["stack"]
    upper.stack = None
    assert "stack" not in client.get("pulls/2").json()


def test_retargeting_while_suspended_sends_no_event(github, repo, pull, client):
    repo.commit({"a": "a"}, "release")
    repo.installation.suspend()
    pull.retarget("release")
    assert client.get("pulls/1").status_code == 403
    repo.installation.unsuspend()
    assert [delivery.payload["action"] for delivery in github.webhooks.deliveries] == ["opened", "suspend", "unsuspend"]
    assert client.get("pulls/1").json()["base"]["ref"] == "release"


@pytest.mark.parametrize(("squash", "parent_count"), [(False, 2), (True, 1)])
def test_merge_combines_both_sides_and_sends_closed(github, repo, pull, client, squash, parent_count):
    repo.commit({"notes.txt": repo.read_file("notes.txt").replace(b"line 20\n", b"twenty\n")})
    pull.merge(sender="alice", squash=squash)
    assert {b"five", b"twenty", b"thirty"} <= set(repo.read_file("notes.txt").split())
    assert len(repo.git.get_parents(repo.branches["main"])) == parent_count
    fields = github.webhooks.deliveries[-1].payload["pull_request"]
    assert (fields["state"], fields["merged"], fields["merged_by"]["login"]) == ("closed", True, "alice")
    (listed,) = client.get("pulls?state=closed").json()
    assert (listed["merged_at"], "merged" in listed) == (fields["closed_at"], False)


def test_close_is_not_a_merge_and_uses_the_time_offset(github, pull):
    github.time_offset = -86_400
    pull.close()
    fields = github.webhooks.deliveries[-1].payload["pull_request"]
    assert (fields["merged"], fields["merged_at"], fields["closed_at"] < fields["created_at"]) == (False, None, True)


def test_merge_groups_are_chained_and_merge_with_those_ahead(github, repo, pull):
    second_pull = repo.open_pull_request({"a": "a"})
    first, second = repo.enqueue(pull), repo.enqueue(second_pull)
    assert (first.base_sha, second.base_sha) == (repo.branches["main"], first.head_sha)
    head_ref = github.webhooks.deliveries[-1].payload["merge_group"]["head_ref"]
    assert head_ref == f"refs/heads/gh-readonly-queue/main/pr-2-{first.head_sha}"
    second.merge()
    assert (b"five" in repo.read_file("notes.txt"), repo.read_file("a")) == (True, b"a")
    expected = [("merge_group", "destroyed", "merged"), ("pull_request", "closed", None)] * 2
    assert get_events(github.webhooks.deliveries[-4:]) == expected


def test_dequeue_rebuilds_the_groups_behind(github, repo, pull):
    first, _ = repo.enqueue(pull), repo.enqueue(repo.open_pull_request({"a": "a"}))
    first.dequeue()
    (group,) = repo.merge_queues["main"].groups
    assert (group.base_sha, b"five" in repo.read_file("notes.txt", group.head_sha)) == (repo.branches["main"], False)
    assert [reason for *_, reason in get_events(github.webhooks.deliveries[-3:])] == ["dequeued", "invalidated", None]


def test_graphql_lists_the_merge_queue_in_pages(repo, pull, run_query, create_token_headers):
    def get_entries(after):
        return run_query(QUEUE_QUERY, after=after)["data"]["repository"]["mergeQueue"]["entries"]

    _, group = repo.enqueue(pull), repo.enqueue(repo.open_pull_request({"a": "a"}))
    first_page = get_entries(None)
    second_page = get_entries(first_page["pageInfo"]["endCursor"])
    assert (first_page["pageInfo"]["hasNextPage"], second_page["pageInfo"]["hasNextPage"]) == (True, False)
    commits = {"baseCommit": {"oid": group.base_sha}, "headCommit": {"oid": group.head_sha}}
    assert second_page["nodes"] == [{"position": 2, "pullRequest": {"number": 2}, **commits}]
    headers = create_token_headers(permissions={"contents": "read"})
    assert run_query(QUEUE_QUERY, headers)["errors"][0]["type"] == "FORBIDDEN"

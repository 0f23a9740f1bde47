import graphql

from goesred_bot.sandbox.routes.graphql import load_schema
from tests.support.github_spec import load_graphql_schema


def build_blob_query(*paths):
    fields = " ".join(f'{path}: object(expression: "main:{path}") {{ ...Text }}' for path in paths)
    fragment = "fragment Text on Blob { text isTruncated }"
    return f'query($owner: String!) {{ repository(owner: $owner, name: "shop") {{ {fields} }} }} {fragment}'


def test_schema_is_a_subset_of_githubs():
    assert graphql.find_breaking_changes(load_schema(), load_graphql_schema()) == []


def test_text_that_is_not_plain_utf8_may_be_altered(github, repo, run_query):
    def read_texts():
        blobs = run_query(build_blob_query("bom", "latin"), owner="acme")["data"]["repository"]
        return [blob["text"] for blob in blobs.values()]

    repo.commit({"bom": "\ufeffa", "latin": b"caf\xe9"})
    assert read_texts() == ["\ufeffa", "caf\ufffd"]
    github.options.graphql_strips_bom, github.options.graphql_replaces_bad_utf8 = True, False
    assert read_texts() == ["a", None]


def test_long_text_is_truncated_and_binary_text_is_null(github, repo, run_query):
    repo.commit({"long": "x" * 600_000, "binary": b"\0"})
    query = build_blob_query("long", "binary", "absent")
    assert run_query(query, owner="acme")["data"]["repository"] == {
        "long": {"text": "x" * 512_000, "isTruncated": True},
        "binary": {"text": None, "isTruncated": False},
        "absent": None,
    }
    assert run_query(query, owner="other")["errors"][0]["type"] == "NOT_FOUND"
    github.options.graphql_objects = 1
    assert [error["path"][1] for error in run_query(query, owner="acme")["errors"]] == ["binary", "absent"]


def test_refs_trees_and_files_resolve_on_the_ghes_path(github, client):
    query = """{ repository(owner: "acme", name: "shop") { defaultBranchRef { target { ... on Commit {
        tree { entries { name } } file(path: "docs/a.md") { object { ... on Blob { text } } } } } } } }"""
    data = client.post(f"{github.url}/api/graphql", json={"query": query}).json()["data"]
    assert data["repository"]["defaultBranchRef"]["target"] == {
        "tree": {"entries": [{"name": "docs"}, {"name": "notes.txt"}]},
        "file": {"object": {"text": "a\n"}},
    }


def test_unsupported_field_is_a_sandbox_error(github, run_query):
    assert "data" not in run_query("{ viewer { login } }")
    assert "viewer" in github.errors.pop()

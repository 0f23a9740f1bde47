import base64
import math

import pytest

from goesred_bot.sandbox import Submodule, Symlink, wait_until

EMPTY_TREE_OID = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


def test_compare_uses_the_merge_base_after_the_base_advances(repo, pull, client):
    fork_point = repo.branches["main"]
    repo.commit({"later.txt": "x\n"})
    comparison = client.get(f"compare/main...{pull.head_sha}").json()
    assert (comparison["merge_base_commit"]["sha"], comparison["status"]) == (fork_point, "diverged")
    (file,) = comparison["files"]
    assert file["patch"].startswith("@@ -2,7 +2,7 @@ line 1\n line 2\n line 3\n line 4\n-line 5\n+five\n")
    assert client.get(f"compare/main...{repo.commit({'a': 'a'}, 'orphan', start_point=None)}").status_code == 404


def test_each_changed_file_has_its_own_status_and_patch(github, repo, client):
    repo.commit({"old": "g\n", "type": "k\n"})
    files = {"bin": b"\0\1", "docs/a.md": None, "docs/b é.md": "a\n", "empty": "", "old": None, "type": Symlink("bin")}
    repo.open_pull_request(files | {"large": "q\n", "z": "diff --git a b\n"})
    github.options.paths_without_patch.add("large")
    assert {file["filename"]: (file["status"], file.get("patch")) for file in client.get("pulls/1/files").json()} == {
        "bin": ("added", None),
        "docs/b é.md": ("renamed", None),
        "empty": ("added", None),
        "large": ("added", None),
        "old": ("removed", "@@ -1 +0,0 @@\n-g"),
        "type": ("changed", "@@ -0,0 +1 @@\n+bin\n\\ No newline at end of file"),
        "z": ("added", "@@ -0,0 +1 @@\n+diff --git a b"),
    }
    github.options.hunk_count_of_one = github.options.empty_patch_on_rename = True
    _, renamed, *_, added = client.get("pulls/1/files").json()
    assert (renamed["patch"], added["patch"][:15]) == ("", "@@ -0,0 +1,1 @@")


def test_file_lists_are_truncated_without_a_flag(github, repo, client):
    pull = repo.open_pull_request({f"many/{number}": f"{number}\n" for number in range(320)})
    github.options.pull_files = 310
    assert len(client.get(f"compare/main...{pull.head_sha}").json()["files"]) == 300
    assert "files" not in client.get(f"compare/main...{pull.head_sha}?page=2").json()
    pages = [client.get("pulls/1/files?per_page=500")]
    while "next" in pages[-1].links:
        pages.append(client.get(pages[-1].links["next"]["url"]))
    assert [len(page.json()) for page in pages] == [100, 100, 100, 10]


def test_trees_list_symlinks_and_submodules_and_are_truncated(github, repo, client):
    sha = repo.commit({"link": Symlink("docs"), "vendor": Submodule("1" * 40)})
    tree = client.get(f"git/trees/{sha}?recursive=0").json()
    modes = {"docs": "040000", "docs/a.md": "100644", "link": "120000", "notes.txt": "100644", "vendor": "160000"}
    assert ({entry["path"]: entry["mode"] for entry in tree["tree"]}, tree["truncated"]) == (modes, False)
    github.options.tree_entries = 2
    tree = client.get(f"git/trees/{sha}?recursive=1").json()
    assert (len(tree["tree"]), tree["truncated"]) == (2, True)
    github.options.tree_bytes = 300
    assert len(client.get(f"git/trees/{sha}?recursive=1").json()["tree"]) == 1
    github.options.trees_by_commit = False
    assert [client.get(f"git/trees/{oid}").status_code for oid in (sha, repo.git.get_tree_oid(sha))] == [404, 200]


def test_empty_tree_is_not_found_but_its_commit_is(github, repo, client):
    sha = repo.commit({}, "empty", start_point=None)
    assert [client.get(f"git/trees/{oid}").status_code for oid in (sha, EMPTY_TREE_OID)] == [404, 404]
    assert client.get(f"git/commits/{sha}").json()["tree"]["sha"] == EMPTY_TREE_OID
    repo.installation.create_repository("new")
    assert client.get(f"{github.url}/repos/acme/new/git/trees/main").status_code == 409


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_objects_pass_git_fsck(github, object_format):
    files = {"a/b": "1", "a.b": "2", "a-b/c": "3", "a0": "4"}  # git sorts a directory as if its name ended in "/"
    repo = github.install_app().create_repository("shop", files, object_format=object_format)
    repo.open_pull_request({"a/b": None, "a0/d": "5"}).merge()
    repo.git.run("fsck", "--strict")
    assert repo.git.run("ls-tree", "-r", "--name-only", repo.branches["main"]) == b"a-b/c\na.b\na0/d\n"


def test_blobs_are_wrapped_base64_or_raw(github, repo, client):
    path = f"git/blobs/{repo.git.find_entry(repo.branches['main'], 'notes.txt').oid}"
    encoded = client.get(path).json()["content"]
    assert encoded.count("\n") > 1
    raw = client.get(path, headers={"accept": "application/vnd.github.raw+json"}).content
    assert base64.b64decode(encoded) == raw == repo.read_file("notes.txt")
    github.options.base64_line_breaks = False
    assert client.get(path).json()["content"] == encoded.replace("\n", "")


def test_commits_are_filtered_by_branch_and_literal_path(repo, client):
    def list_shas(**query):
        return [commit["sha"] for commit in client.get("commits", params=query).json()]

    first, unrelated, second = (repo.commit(files) for files in ({"a*": "1"}, {"ab": "1"}, {"a*": "2"}))
    deletion = repo.commit({"a*": None}, "release")
    assert list_shas(per_page=2) == [second, unrelated]
    assert list_shas(path="a*") == [second, first]
    assert list_shas(sha="release", path="a*") == [deletion, second, first]
    assert (list_shas(path="absent"), client.get("commits?sha=absent").status_code) == ([], 404)


def test_commit_is_not_found_for_a_number_of_reads(repo, client):
    sha = repo.open_pull_request({"a": "a"}, fork=True, not_found_reads=2).head_sha
    paths = f"commits/{sha}/check-runs", f"git/trees/{sha}", f"git/trees/{sha}"
    assert [client.get(path).status_code for path in paths] == [422, 404, 200]


def test_commit_is_not_found_for_a_duration(repo, client):
    sha = repo.open_pull_request({"a": "a"}, not_found_seconds=math.inf).head_sha
    paths = f"git/commits/{sha}", f"git/trees/{sha}", f"compare/main...{sha}", f"contents/a?ref={sha}"
    assert {client.get(path).status_code for path in paths} == {404}
    repo.delay_commit(sha, seconds=0.05)
    wait_until(lambda: all(client.get(path).is_success for path in paths), "the commit to be visible")

"""Each patch is applied with the real `git apply`."""

import subprocess

import pytest

from goesred.model.results import Edit
from goesred.report.patch_report import render_patch
from goesred.repository.tree import FILE, BlobStore, Tree, TreeEntry
from tests.support.reports import build_finding

NUMBERED_LINES = "".join(f"{number}\n" for number in range(1, 31))


def build_patch(content, edits, path="cases.yaml"):
    tree = Tree({path: TreeEntry(FILE, "1", len(content))}, BlobStore(lambda _: {"1": content}))
    findings = [build_finding(edit=Edit(path, line, tuple(before), tuple(after))) for line, before, after in edits]
    return render_patch(findings, tree)


def apply_patch(directory, content, edits, path="cases.yaml"):
    (directory / path).write_bytes(content)
    subprocess.run(["git", "apply"], input=build_patch(content, edits, path), cwd=directory, check=True)
    return (directory / path).read_bytes()


@pytest.mark.parametrize(
    ("content", "edits", "expected"),
    [
        pytest.param(b"a\nb\nc\n", [(2, ["b\n"], ["b\n", "x\n"])], b"a\nb\nx\nc\n", id="insertion"),
        pytest.param(b"a\nb\nc\n", [(2, ["b\n"], [])], b"a\nc\n", id="deletion"),
        pytest.param(b"a\r\nb\r\n", [(1, ["a\r\n"], ["a\r\n", "x\r\n"])], b"a\r\nx\r\nb\r\n", id="crlf"),
        pytest.param(b"\xef\xbb\xbfa\nb\n", [(1, ["\ufeffa\n"], ["\ufeffx\n"])], b"\xef\xbb\xbfx\nb\n", id="bom"),
        pytest.param(b"\xef\xbb\xbfa\nb\n", [(2, ["b\n"], ["x\n"])], b"\xef\xbb\xbfa\nx\n", id="bom-in-context"),
        pytest.param(b"a\nb", [(2, ["b"], ["b\n", "x"])], b"a\nb\nx", id="no-final-newline"),
        pytest.param(b"a\nb", [(1, ["a\n"], ["x\n"])], b"x\nb", id="no-final-newline-in-context"),
        pytest.param(b"\xff\x0c\nb\n", [(2, ["b\n"], ["x\n"])], b"\xff\x0c\nx\n", id="not-utf-8-in-context"),
        pytest.param(b"a\n", [(1, ["a\n"], ["a\n", "x\n"])] * 2, b"a\nx\n", id="the-same-fix-twice"),
    ],
)
def test_git_applies_the_patch(tmp_path, content, edits, expected):
    assert apply_patch(tmp_path, content, edits) == expected


def test_adjacent_and_distant_edits_apply_together(tmp_path):
    lines = [30, 1, 2, 9, 17]
    edits = [(line, [f"{line}\n"], [f"{line}\n", "new\n"]) for line in lines]
    expected = "".join(f"{number}\n" + "new\n" * (number in lines) for number in range(1, 31))
    assert apply_patch(tmp_path, NUMBERED_LINES.encode(), edits) == expected.encode()


@pytest.mark.parametrize("path", ["two words.yaml", 'a"b\\c.yaml', "tab\tand\nline.yaml", "café.yaml", "-x.yaml"])
def test_paths_with_special_characters_are_quoted(tmp_path, path):
    assert apply_patch(tmp_path, b"a\n", [(1, ["a\n"], ["b\n"])], path) == b"b\n"

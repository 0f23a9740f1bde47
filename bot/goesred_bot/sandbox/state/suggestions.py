"""GitHub's "Commit suggestions" button."""

from collections.abc import Iterable

from goesred_bot.sandbox.common import SandboxError
from goesred_bot.sandbox.state.base_repository import BaseRepository
from goesred_bot.sandbox.state.records import ReviewComment


def compute_suggested_files(
    repository: BaseRepository, head_sha: str, comments: Iterable[ReviewComment]
) -> dict[str, bytes]:
    """Return the files of `head_sha` that `comments` change, with every suggestion applied."""
    lines_by_path: dict[str, list[bytes]] = {}
    previous_start_lines: dict[str, int] = {}
    for comment in sorted(comments, key=lambda comment: -comment.line_range.start):
        path, line_range, suggestion = comment.path, comment.line_range, comment.suggestion
        if suggestion is None or not line_range or comment.side != "RIGHT":
            raise SandboxError(f"comment {comment.id} has no suggestion, is outdated or is on a deleted line")
        if line_range.stop > previous_start_lines.get(path, line_range.stop):
            raise SandboxError(f"two suggestions overlap at {path}:{previous_start_lines[path]}")
        if path not in lines_by_path:
            lines_by_path[path] = (repository.read_file(path, head_sha) or b"").split(b"\n")
        lines_by_path[path][line_range.start - 1 : line_range.stop - 1] = suggestion.encode().split(b"\n")[:-1]
        previous_start_lines[path] = line_range.start
    return {path: b"\n".join(lines) for path, lines in lines_by_path.items()}

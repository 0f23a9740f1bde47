"""A textual diff, for a part of the base that was not analysed and so cannot be compared semantically."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from goesred.limits import LimitExceededError
from goesred.repository.tree import Tree, UnreadableFileError

_SYNTAX_BYTES = b" \t\r\"',:-[]{}"  # a repair of a syntax error edits these


class EditedLines:
    """The lines of a head file that differ from the base in more than syntax and order."""

    def __init__(self, base: Tree, base_paths: Iterable[str], head: Tree, path: str) -> None:
        """`base_paths` are the files that the lines of `path` may come from."""
        self._added: set[int] = set()
        self._deletion_depths: dict[int, int] = {}  # the indentation of what was deleted after each head line
        base_lines, self._lines = _read_lines(base, base_paths), _read_lines(head, [path]) or []
        if base_lines is None:
            return
        old, new = ([line.translate(None, _SYNTAX_BYTES) for line in lines] for lines in (base_lines, self._lines))
        start = 0
        while start < min(len(old), len(new)) and old[start] == new[start]:
            start += 1
        while start < min(len(old), len(new)) and old[-1] == new[-1]:
            del old[-1], new[-1]
        surplus = Counter(old[start:])
        for number, line in enumerate(new[start:], start + 1):
            surplus[line] -= 1
            if line and surplus[line] < 0:
                self._added.add(number)
        first = max(start - 1, 0)
        kept_pairs = set(pairwise(new[first:]))
        depths = {
            pair[0]: _get_indentation(base_lines[index])
            for index, pair in enumerate(pairwise(old[first:]), first + 1)
            if pair[1] and surplus[pair[1]] > 0 and pair not in kept_pairs
        }
        self._deletion_depths = {n: depths[line] for n, line in enumerate(new[first:], first + 1) if line in depths}

    def intersects(self, first_line: int, last_line: int) -> bool:
        """Whether the node on these lines has an added line, or lost a line that was nested in it."""
        lines = range(first_line, min(last_line, len(self._lines)) + 1)
        depth = _get_indentation(self._lines[first_line - 1]) if lines else 0
        return any(line in self._added or self._deletion_depths.get(line, -1) > depth for line in lines)


def _get_indentation(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" "))


def _read_lines(tree: Tree, paths: Iterable[str]) -> list[bytes] | None:
    try:
        return [*tree.read(path).split(b"\n") for path in paths]
    except FileNotFoundError, LimitExceededError, UnreadableFileError:
        return None

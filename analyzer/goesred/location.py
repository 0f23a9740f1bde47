"""A position in a repository file."""

from msgspec import Struct


class Location(Struct, frozen=True):
    file: str
    line: int  # 1-based
    span: tuple[int, int]  # first and last line of the whole key, item or node
    column: object = None  # any hashable value that distinguishes locations on the same line

    @classmethod
    def at(cls, file: str, line: int = 1) -> Location:
        return cls(file, line, (line, line))

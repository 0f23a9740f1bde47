"""Distinguishes comments from strings in JavaScript and TypeScript source."""

from goesred.languages.script.javascript import parse_javascript


def filter_javascript_comment_offsets(text: str, offsets: list[int]) -> set[int]:
    """Return those of the ascending `offsets` that are inside a comment. Type syntax does not hide comments."""
    root, comment_offsets = parse_javascript(text), set()
    previous_offset = byte_offset = 0
    for offset in offsets:
        byte_offset += len(text[previous_offset:offset].encode())
        previous_offset = offset
        node = root.descendant_for_byte_range(byte_offset, byte_offset + 1)
        if node is not None and node.type == "comment":
            comment_offsets.add(offset)
    return comment_offsets

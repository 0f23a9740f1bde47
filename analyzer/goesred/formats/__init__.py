"""Parsers that match promptfoo's, and record the file and line of every value."""

from goesred.formats.json import parse_json, parse_jsonl
from goesred.formats.values import MappingNode, ParseError, SequenceNode, Source
from goesred.formats.yaml import parse_yaml

__all__ = ["MappingNode", "ParseError", "SequenceNode", "Source", "parse_json", "parse_jsonl", "parse_yaml"]

"""A stable encoding of parsed values. Stored fingerprints depend on it, so its output must never change."""

import json
from collections.abc import Mapping


def _encode_other(value: object) -> str:
    return type(value).__name__ + value.isoformat() if hasattr(value, "isoformat") else _get_type_name(value)


def _get_type_name(value: object) -> str:
    return "object" if isinstance(value, sentinel) else type(value).__name__


encode_canonical = json.JSONEncoder(sort_keys=True, check_circular=False, default=_encode_other).encode


def encode_variables(variables: Mapping[str, object]) -> str:
    """Return the empty string if there are no variables."""
    return encode_canonical(variables) if variables else ""

"""The stored form of an acceptance: a conversation comment by the app, signed because collaborators can edit it."""

import hmac
import json
import re
from typing import NamedTuple

_SIGNATURE_PATTERN = re.compile(r"<!-- goesred-acceptance v1 signature=([0-9a-f]{64}) -->")
_FIELDS_PATTERN = re.compile(r"\s*<!-- user=(\d+) login=(\S+) author=([01]) head=(\w+) keys=([\w+/,]+) -->", re.ASCII)


class Acceptance(NamedTuple):
    user_id: int
    login: str
    is_author: bool  # of the pull request
    head_sha: str  # at which the button was pressed
    keys: frozenset[str]  # digests of what was accepted


def format_record(acceptance: Acceptance, text: str) -> str:
    """Return the unsigned record. `text` is its visible part."""
    user_id, login, is_author, head_sha, keys = acceptance
    fields = f"user={user_id} login={login} author={is_author:d} head={head_sha} keys={','.join(sorted(keys))}"
    return f"<!-- {fields} -->\n{text}"


class RecordSigner(NamedTuple):
    """A record is valid only with the same key, repository, pull request and target branch."""

    key: bytes
    repository_id: int
    pull_number: int
    target_ref: str

    def sign_record(self, record: str) -> str:
        return f"<!-- goesred-acceptance v1 signature={self._compute_signature(record)} -->\n{record}"

    def verify_record(self, body: str) -> Acceptance | None:
        """Return None unless `body` is an unmodified result of `sign_record`."""
        if not (signature := _SIGNATURE_PATTERN.match(body)):
            return None
        record = body[signature.end() :]
        fields = _FIELDS_PATTERN.match(record)
        if not fields or not hmac.compare_digest(signature[1], self._compute_signature(record)):
            return None
        user_id, login, is_author, head_sha, keys = fields.groups()
        return Acceptance(int(user_id), login, is_author == "1", head_sha, frozenset(keys.split(",")))

    def _compute_signature(self, record: str) -> str:
        # Whitespace is normalized, because GitHub may trim a body or change its line endings.
        message = json.dumps([1, self.repository_id, self.pull_number, self.target_ref, " ".join(record.split())])
        return hmac.new(self.key, message.encode(), "sha256").hexdigest()

"""Determines which findings an acceptance covers."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256

from goesred.model.results import Finding
from goesred_bot.plan.acceptance_record import Acceptance

_MAX_RECORD_KEYS = 1_500  # 23 bytes each


class AcceptanceKeys:
    """The keys of a report's blocking findings, at three granularities.

    A record stores one key for each case or edit, so it still applies after some are reverted, and the records of
    several pull requests add up in a merge group. If those do not fit, it stores one key for each finding, or else one
    for all findings together.
    """

    def __init__(self, findings: Sequence[Finding]) -> None:
        counts: Counter[str] = Counter()

        def compute_item_key(content_key: str) -> str:
            counts[content_key] += 1  # a further copy of an accepted case has a different key
            return _compute_key(f"item {content_key} {counts[content_key]}")

        self._item_keys = {item.fingerprint: set(map(compute_item_key, item.content_keys)) for item in findings}
        self._finding_keys = {fingerprint: _combine_keys(keys) for fingerprint, keys in self._item_keys.items()}
        self._report_key = _combine_keys(self._finding_keys.values())

    def select_record_keys(self, findings: Sequence[Finding]) -> frozenset[str]:
        """Return the keys that accept `findings`."""
        item_keys = frozenset({*self._item_keys[finding.fingerprint] for finding in findings})
        finding_keys = frozenset(self._finding_keys[finding.fingerprint] for finding in findings)
        fitting = (keys for keys in (item_keys, finding_keys) if len(keys) <= _MAX_RECORD_KEYS)
        return next(fitting, frozenset([self._report_key]))

    def compute_offer_id(self, findings: Sequence[Finding], base_ref: str) -> str:
        """Return a digest of what a check run shows as blocking, so that a press accepts nothing else."""
        return sha256(" ".join([base_ref, *sorted(self.select_record_keys(findings))]).encode()).hexdigest()[:32]

    def find_acceptors(self, acceptances: Sequence[Acceptance]) -> dict[str, str]:
        """Return the login of the latest acceptance that contributes to each accepted finding, by fingerprint."""
        indexes_by_key = {key: index for index, acceptance in enumerate(acceptances) for key in acceptance.keys}
        logins = {}
        for fingerprint, item_keys in self._item_keys.items():
            for keys in (item_keys, {self._finding_keys[fingerprint]}, {self._report_key}) if item_keys else ():
                if keys <= indexes_by_key.keys():
                    logins[fingerprint] = acceptances[max(indexes_by_key[key] for key in keys)].login
                    break
        return logins


def _combine_keys(keys: Iterable[str]) -> str:
    return _compute_key(" ".join(["all", *sorted(keys)]))


def _compute_key(text: str) -> str:
    """128 bits, since an author who found a collision could have one edit accepted and push the other."""
    return b64encode(sha256(text.encode()).digest()[:16]).decode().rstrip("=")

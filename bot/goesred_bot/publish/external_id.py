"""A check run's `external_id`: the state that later jobs need about the run, stored on GitHub."""

import hashlib
import re
from typing import Literal, NamedTuple, cast

from goesred_bot.github.pull_request import PullRequest
from goesred_bot.plan import Conclusion

type OwnConclusion = Conclusion | Literal["none"]

_MAX_BYTES = 255
# Version 1. The branch name is last, so that only it can be truncated. The request id may be followed by attributes,
# each `_`, a letter and a value. They are optional, and a release that does not know one ignores it.
_PATTERN = re.compile(r"v1 (\d+) (success|neutral|failure|none) (\w+) (\w+) (\S+) (.*)")


class CheckRunExternalId(NamedTuple):
    pull: PullRequest  # when parsed: without `stack_base_ref`, and `base_ref` may be truncated
    own_conclusion: OwnConclusion  # of this pull request; the run shows the worst conclusion on its commit
    request_id: str  # distinguishes a repeated delivery from a new request
    target_id: str  # attribute `t`: see `compute_target_id`
    is_unfinished: bool = False  # attribute `u`: the review failed, so `own_conclusion` is the policy's `on_error`
    offer_id: str = ""  # attribute `k`: see `Plan.offer_id`
    policy_id: str = ""  # attribute `p`: see `PolicyFiles.compute_id`

    @classmethod
    def create(
        cls, pull: PullRequest, own_conclusion: OwnConclusion, delivery_id: str, *, is_unfinished: bool = False
    ) -> CheckRunExternalId:
        return cls(pull, own_conclusion, _hash_text(delivery_id), compute_target_id(pull), is_unfinished)

    @classmethod
    def parse(cls, text: str | None, head_sha: str) -> CheckRunExternalId | None:
        if not (match := _PATTERN.fullmatch(text or "")):
            return None
        number, own_conclusion, request, base_sha, updated_at, base_ref = match.groups()
        request_id, *attribute_texts = request.split("_")
        attributes = {attribute[:1]: attribute[1:] for attribute in attribute_texts}
        pull = PullRequest(int(number), head_sha, base_sha, base_ref, updated_at.strip("-"))
        target_id = attributes.get("t") or compute_target_id(pull)
        optional_fields = "u" in attributes, attributes.get("k", ""), attributes.get("p", "")
        return cls(pull, cast(OwnConclusion, own_conclusion), request_id, target_id, *optional_fields)

    def is_for_target(self, pull: PullRequest) -> bool:
        """Return whether the run reviewed `pull` against its present base branch and policy branch."""
        return (self.pull.number, self.target_id) == (pull.number, compute_target_id(pull))

    def __str__(self) -> str:
        pull, request = self.pull, f"{self.request_id}_t{self.target_id}{'_u' if self.is_unfinished else ''}"
        request += f"_k{self.offer_id}" if self.offer_id else ""
        request += f"_p{self.policy_id}" if self.policy_id else ""
        fields = pull.number, self.own_conclusion, request, pull.base_sha, pull.updated_at or "-", pull.base_ref
        return " ".join(["v1", *map(str, fields)]).encode()[:_MAX_BYTES].decode(errors="ignore")


def compute_target_id(pull: PullRequest) -> str:
    """Return a digest of the two branch names that a verdict depends on."""
    return _hash_text(f"{pull.base_ref} {pull.policy_ref}")


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]

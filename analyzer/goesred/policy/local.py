"""Loads the policy of a local checkout."""

from pathlib import Path

from goesred.limits import MAX_CANDIDATE_BYTES
from goesred.messages import Message
from goesred.policy.document import MAX_POLICY_VERSIONS, POLICY_PATH, Policy, PolicyVersion, load_layer, merge_layers
from goesred.policy.parser import PolicyLayer
from goesred.repository.checkout import Checkout
from goesred.repository.tree import Tree


def load_local_policy(checkout: Checkout, head: Tree, base_ref: str | None, organization_file: Path | None) -> Policy:
    """Merge `organization_file` with the repository's file, which is read from `base_ref` if given, else `head`."""
    tree = checkout.read_commit(base_ref, ".github") if base_ref else head
    repository_layer = None
    if (data := tree.read_or_none(POLICY_PATH)) is not None:
        origin = Message(t"{POLICY_PATH} in {base_ref or Message('the working tree')}")
        repository_layer = load_layer(
            data, origin, lambda: checkout.read_file_history(base_ref or "HEAD", POLICY_PATH, MAX_POLICY_VERSIONS)
        )
    return merge_layers(_load_organization_layer(organization_file) if organization_file else None, repository_layer)


def _load_organization_layer(file: Path) -> PolicyLayer:
    def list_versions() -> list[PolicyVersion]:
        if not file.is_file():  # a pipe
            return []
        checkout = Checkout(file.resolve())
        path = file.resolve().relative_to(checkout.root).as_posix()
        return list(checkout.read_file_history("HEAD", path, MAX_POLICY_VERSIONS))

    with file.open("rb") as stream:
        return load_layer(stream.read(MAX_CANDIDATE_BYTES + 1), Message(t"{str(file)}"), list_versions)

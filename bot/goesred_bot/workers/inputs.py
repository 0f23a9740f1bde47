"""Builds the analyzer's inputs inside an analysis process."""

from collections.abc import Sequence
from operator import attrgetter

from goesred.batching import split_into_batches
from goesred.policy.document import Policy, load_layer, merge_layers
from goesred.policy.parser import PolicyLayer
from goesred.repository.tree import BlobStore, TreeEntry
from goesred_bot.github.policies import PolicyFile, PolicyFiles
from goesred_bot.workers.requests import BlobsRequest, PolicyVersionsRequest, SendRequest

_MAX_BYTES_PER_REQUEST = 32 << 20  # bounds the server's memory for one task


def create_blob_store(send_request: SendRequest) -> BlobStore:
    def fetch_blobs(entries: Sequence[TreeEntry]) -> dict[str, bytes]:
        batches = split_into_batches(entries, attrgetter("size"), _MAX_BYTES_PER_REQUEST)
        return {**send_request(BlobsRequest(batch)) for batch in batches}

    return BlobStore(fetch_blobs)


def resolve_policy(send_request: SendRequest, files: PolicyFiles) -> Policy:
    def load_file(file: PolicyFile) -> PolicyLayer:
        return load_layer(file.content, file.origin, lambda: send_request(PolicyVersionsRequest(file)))

    return merge_layers(*(load_file(file) if file else None for file in files))

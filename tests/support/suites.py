"""Reviews repositories that a test defines inline."""

import hashlib
from textwrap import dedent

from goesred.limits import INTERNAL_ERROR_REASON
from goesred.messages import Message
from goesred.pipeline.review import review_trees
from goesred.policy.document import POLICY_PATH, parse_policy
from goesred.repository.tree import FILE, BlobStore, Tree, TreeEntry

CONFIG = "promptfooconfig.yaml"
PREAMBLE = "prompts: ['Answer: {{question}}']\nproviders: [echo]\n"  # two lines


def build_config(body):
    return PREAMBLE + dedent(body).lstrip("\n")


class Repository:
    """Blobs that arrive in batches, as they do from GitHub. A file is text, bytes, or (mode, text)."""

    def __init__(self):
        self.blobs, self.batches = {}, []
        self.store = BlobStore(self._fetch_blobs)

    def build_tree(self, files):
        entries = {}
        for path, content in convert_to_files(files).items():
            mode, content = content if isinstance(content, tuple) else (FILE, content)
            data = content if isinstance(content, bytes) else content.encode()
            oid = hashlib.sha1(data).hexdigest()
            self.blobs[oid], entries[path] = data, TreeEntry(mode, oid, len(data))
        return Tree(entries, self.store)

    def _fetch_blobs(self, entries):
        self.batches.append([entry.oid for entry in entries])
        return {entry.oid: self.blobs[entry.oid] for entry in entries}


def convert_to_files(files):
    """A string is the body of the only config."""
    return {CONFIG: build_config(files)} if isinstance(files, str) else files


def review_files(head, base=None, **options):
    repository = Repository()
    policy = convert_to_files(head if base is None else base).get(POLICY_PATH)
    policy = parse_policy(policy and policy.encode(), Message("the policy"))
    report = review_trees(
        repository.build_tree(head), policy, base=None if base is None else repository.build_tree(base), **options
    )
    # A review confines an exception to its suite, where a test could overlook it.
    refusals = [
        render_message(reason) for suite in report.suites for reason in (suite.refused, suite.base_refused) if reason
    ]
    assert not any(INTERNAL_ERROR_REASON in refusal for refusal in refusals), refusals
    return report


def list_new_findings(report):
    """Return the new errors and warnings."""
    return [f for f in report.findings if f.status == "new" and f.severity != "info"]


def list_new_locations(head, base=None):
    """Return the new errors and warnings, as (rule, severity, line)."""
    return [(f.rule, f.severity, f.line) for f in list_new_findings(review_files(head, base))]


def list_new_rules(head, base=None):
    return [f.rule for f in list_new_findings(review_files(head, base))]


def load_suite(files):
    (suite,) = review_files(files, configs=[CONFIG]).suites
    return suite


def render_message(message):
    return message.render("`{}`".format)

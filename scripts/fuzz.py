"""Fuzzes our own parsers with atheris: uv run --with atheris scripts/fuzz.py -max_total_time=300"""

import sys
from contextlib import suppress

import atheris

sys.set_lazy_imports_filter(lambda *_: False)  # atheris instruments only the modules that load inside its block

with atheris.instrument_imports(include=["goesred"]):
    from goesred.formats import ParseError, parse_json, parse_jsonl, parse_yaml
    from goesred.formats.table import parse_csv
    from goesred.frameworks.promptfoo.scripts.analysis import analyze_assertion_script
    from goesred.frameworks.promptfoo.scripts.types import OutputClass, Script
    from goesred.languages import regex
    from goesred.languages.template.renderer import render_template
    from goesred.limits import INTERNAL_ERROR_REASON, LimitExceededError
    from goesred.messages import Message
    from goesred.pipeline.review import review_trees
    from goesred.policy.document import Policy, parse_policy
    from goesred.repository.tree import FILE, BlobStore, Tree, TreeEntry


def review_files(files):
    entries = {path: TreeEntry(FILE, path, len(data)) for path, data in files.items()}
    store = BlobStore(lambda requested: {entry.oid: files[entry.oid] for entry in requested})
    for suite in review_trees(Tree(entries, store), Policy(), fixes=True).suites:
        # The pipeline confines an exception to its suite, where the fuzzer would not see it.
        assert not (suite.refused and INTERNAL_ERROR_REASON in suite.refused.render(str))


def analyze_script(language, text):
    analyze_assertion_script(Script(language, text), OutputClass.NON_BLANK, threshold=None, is_negated=False)


CONFIG = b"prompts: ['{{a}}']\nproviders: [echo]\ntests: "
JS_CONFIG = b"export default {prompts: ['{{a}}'], providers: ['echo'], tests: [%s]};"
STEP = b"on: push\njobs:\n e:\n  steps:\n  - run: |\n     promptfoo eval "
TARGETS = [
    *(lambda data, text, parse=parse: parse("a", data) for parse in (parse_yaml, parse_json, parse_jsonl, parse_csv)),
    lambda data, text: (regex.analyze_pattern(text), regex.search_pattern(text, "a b\n")),
    lambda data, text: render_template(text, {"a": "b", "c": [1, {"d": None}]}),
    lambda data, text: analyze_script("javascript", text),
    lambda data, text: analyze_script("python", text),
    lambda data, text: parse_policy(data, Message("")),
    lambda data, text: review_files({"promptfooconfig.yaml": CONFIG + data}),
    lambda data, text: review_files({"promptfooconfig.ts": JS_CONFIG % data}),
    lambda data, text: review_files({"promptfooconfig.yaml": CONFIG + b"a.csv", "a.csv": b"a,__expected\n" + data}),
    lambda data, text: review_files({".github/workflows/a.yml": STEP + data.replace(b"\n", b"\n     ")}),
]


def run_target(data):
    if data:
        with suppress(ParseError, LimitExceededError):
            TARGETS[data[0] % len(TARGETS)](data[1:], data[1:].decode(errors="replace"))


if __name__ == "__main__":
    atheris.Setup(sys.argv, run_target)
    atheris.Fuzz()

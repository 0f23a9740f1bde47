"""Random suites: tests, their inherited settings and their source files."""

import random

from tests.differential.assertions import (
    ABSENT,
    AGGREGATE_THRESHOLDS,
    choose_optional,
    generate_assertion,
    generate_cell,
    omit_absent,
)
from tests.differential.scripts import TRANSFORMS
from tests.differential.suite_directory import SuiteDirectory

WORD_VALUES = ["refund"] * 20 + ["sorry", "", "\n", "refund\n", 30, 0, None, "{{blank}}", "{{query}}", ".*", []]
WORD_VALUES += [["refund", "sorry"], ["refund", ""], ["", ""], [30, 7]]
PROMPTS = [["Answer: {{query}}"]] * 12 + [["{{query}} {{word}}"], ["Answer: {{query}}", "Reply about {{word}}"]]
SCORING_FUNCTION = (
    "module.exports = (scores, context) => ({pass: context.componentResults.length > 1, score: 1, reason: 'r'});"
)

# Each of these makes promptfoo reject the suite, or resembles a test that does.
MALFORMED_TESTS = [
    {"vars": {"word": "a"}, "assert": [{"value": "refund"}]},
    {"vars": {"word": "a"}, "assert": ["refund"]},
    {"vars": {"word": "a"}, "assert": {"type": "is-json"}},
    {"vars": {"word": "a"}, "assert": None},
    {"vars": {"word": "a"}, "providers": ["nobody"]},
    {"vars": {"word": "file://missing.txt"}},
    {"assert": [{"type": "llm-rubric", "value": "Is kind", "threshold": "0.5"}]},
    {"assert": [{"type": "is-json", "weight": "2"}]},
    {"assert": [{"type": "assert-set"}]},
    {"assert": [{"type": "assert-set", "assert": [{"type": "assert-set", "assert": []}]}]},
    {"assert": [{"type": "contains", "value": "file://missing.txt"}]},
    {"asserts": [{"type": "is-json"}]},
    {"assert": [{"type": 5}]},
    {"assert": [{"type": None}]},
    {"description": 7, "assert": [{"type": "is-json"}]},
    {"assert": [{"type": "is-json"}], "assertScoringFunction": "file://missing.js:score"},
    {"description": "only a description"},
    {},
]


def generate_variables(rng, directory):
    word = rng.choice(WORD_VALUES)
    if isinstance(word, str) and rng.random() < 0.1:
        word = directory.add(rng.choice(["txt", "txt", "md", "yaml"]), word + rng.choice(["", "\n"]))
    elif isinstance(word, list) and rng.random() < 0.2:
        word = [directory.add("txt", item) if isinstance(item, str) else item for item in word]
    return omit_absent(
        query=choose_optional(rng, 0.9, ["Can I get a refund?"]),
        context=choose_optional(rng, 0.9, ["Refunds take 30 days."]),
        word=choose_optional(rng, 0.92, [word]),
        blank=choose_optional(rng, 0.7, [""]),
        order=choose_optional(rng, 0.2, [{"id": 30}, {"id": ""}]),
    )


def generate_settings(rng, directory, frequency=1.0):
    """Return the keys that a test, a scenario's config entry and `defaultTest` have in common."""
    options = omit_absent(
        transform=choose_optional(rng, 0.05 * frequency, TRANSFORMS),
        disableDefaultAsserts=choose_optional(rng, 0.1, [True, True, False, "true"]),
        disableVarExpansion=choose_optional(rng, 0.03, [True]),
        transformVars=choose_optional(rng, 0.02 * frequency, ["({...vars, typo: 'refund', blank: 'sorry'})"]),
        storeOutputAs=choose_optional(rng, 0.02 * frequency, ["kept"]),
        factuality=choose_optional(rng, 0.05, [{"disagree": 1}, {"disagree": 0.5}, {"agree": 0, "subset": 0}]),
    )
    return omit_absent(
        threshold=choose_optional(rng, 0.3 * frequency, [*AGGREGATE_THRESHOLDS, "0.7", None]),
        options=options or ABSENT,
        providerOutput=choose_optional(
            rng, 0.04 * frequency, ["refund", "other", " ", "", {"id": 7}, '{"id": 7}', "[1]"]
        ),
        providers=choose_optional(rng, 0.02 * frequency, [[], ["echo"]]),
        prompts=choose_optional(rng, 0.005 * frequency, [[]]),
        assertScoringFunction=directory.add("js", SCORING_FUNCTION) if rng.random() < 0.005 * frequency else ABSENT,
    )


def generate_assertions(rng, directory, counts, inherited=False):
    return [generate_assertion(rng, directory, inherited) for _ in range(rng.choice(counts))]


def generate_test(rng, directory):
    key = "assert" if rng.random() < 0.97 else rng.choice(["asserts", "assertions"])
    assertions = generate_assertions(rng, directory, [0, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 4])
    return {
        **omit_absent(description=choose_optional(rng, 0.7, [f"case {rng.randrange(10**6)}"])),
        "vars": generate_variables(rng, directory),
        **generate_settings(rng, directory),
        key: assertions + assertions[:1] * rng.choice([0] * 15 + [1, 3]),
    }


def generate_table(rng, directory, size):
    columns = {
        "query": lambda: "Can I get a refund?",
        "word": lambda: rng.choice(["refund", "refund", "", "sorry, no", " "]),
        "context": lambda: "Refunds take 30 days.",
        rng.choice(["__expected"] * 8 + ["__expected1", "_expected", " __expected "]): lambda: generate_cell(
            rng, directory
        ),
    }
    optional = {
        "__expected2": lambda: generate_cell(rng, directory),
        "__description": lambda: rng.choice(["", f"row {rng.randrange(10**6)}"]),
        "__threshold": lambda: rng.choice(["", "", "high", *map(str, AGGREGATE_THRESHOLDS[:8])]),
        "__providerOutput": lambda: rng.choice(["", "", "", "refund"]),
        "__metric": lambda: "quality",
        "__config:__expected:threshold": lambda: rng.choice(["0", "0.5", "2"]),
    }
    columns |= {name: generate for name, generate in optional.items() if rng.random() < 0.2}
    return [list(columns), *([generate() for generate in columns.values()] for _ in range(size))]


def generate_source(rng, directory, size):
    """Return items of a `tests` list that resolve to `size` tests."""
    file_format = rng.choice(["inline"] * 5 + ["yaml", "yaml", "json", "jsonl", "csv", "csv", "xlsx"])
    if file_format in ("csv", "xlsx"):
        return [directory.add(file_format, generate_table(rng, directory, size))]
    tests = [generate_test(rng, directory) for _ in range(size)]
    if rng.random() < 0.03:
        tests.insert(rng.randrange(size), rng.choice(MALFORMED_TESTS))
    return tests if file_format == "inline" else [directory.add(file_format, tests)]


def generate_defaults(rng, directory):
    keys = omit_absent(vars=choose_optional(rng, 0.5, [generate_variables(rng, directory)]))
    return {
        **keys,
        **generate_settings(rng, directory, frequency=0.6),
        "assert": generate_assertions(rng, directory, [0, 1, 1, 2], inherited=True),
    }


def write_suite(seed, path):
    """Return the path of the config."""
    rng = random.Random(seed)
    directory = SuiteDirectory(rng, path)
    target = rng.choice(["echo"] * 30 + [{"id": "echo", "transform": rng.choice(TRANSFORMS)}])
    tests = [
        item for _ in range(rng.choice([1, 1, 2, 3])) for item in generate_source(rng, directory, rng.randint(2, 8))
    ]
    config = {"prompts": rng.choice(PROMPTS), "providers": [target], "tests": tests}
    if len(tests) == 1 and rng.random() < 0.5:
        config["tests"] = rng.choice([tests[0]] * 8 + [{"path": tests[0]}, "file://none/*.yaml", []])
    if rng.random() < 0.35:
        default = generate_defaults(rng, directory)
        config["defaultTest"] = directory.add("yaml", default) if rng.random() < 0.2 else default
    if rng.random() < 0.15:
        entries = [generate_defaults(rng, directory) for _ in range(rng.choice([0, 1, 2, 2]))]
        config["scenarios"] = [
            {"config": entries, "tests": [generate_test(rng, directory) for _ in range(rng.randint(1, 3))]}
        ]
    if rng.random() < 0.005:
        config["extensions"] = ["file://missing.js:beforeEach"]
    extension = rng.choice(["yaml"] * 10 + ["json", "json", "cjs", "mjs", "ts"])
    return path / directory.add(extension, config, "promptfooconfig").removeprefix("file://")

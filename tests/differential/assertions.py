"""Random assertions, biased towards those that always pass or always fail, and their boundary cases.

Their values occur in the outputs of simulations.mjs, so that a working assertion is observed to pass and to fail.
"""

import datetime
from typing import NamedTuple

from tests.differential.scripts import (
    JAVASCRIPT,
    PYTHON,
    TRANSFORMS,
    generate_script,
    generate_value_script,
    split_alternatives,
)

ABSENT = sentinel("ABSENT")


class Pool(NamedTuple):
    """An assertion that cannot pass masks the others in its test, so invalid values go in `rare`."""

    common: list
    rare: tuple = ()

    def choose(self, rng):
        return rng.choice(self.rare if self.rare and rng.random() < 0.15 else self.common)


WORDS = ["refund", "refund", "refund", "Refund", "sorry", "30 days", "{{word}}", "{{word | upper}}"]
WORDS += ["{{typo | default('refund')}}", "{% if query %}refund{% endif %}", "{{word | join(',')}}"]
EMPTY = ("", ABSENT, "{{typo}}", "{{blank}}", "{{kept}}", "{{order.id}}", "{# none #}")
TEXTS = Pool(WORDS, (*EMPTY, " ", 0, 30, True, None, ["refund"], {"id": 7}, datetime.date(2024, 1, 2), "{{ word"))
LISTS = Pool(
    [["refund", "sorry"], ["refund"], ["refund", ""], ["{{word}}", "{{typo}}"], ["{{kept}}"], [""], "refund, sorry"],
    (*EMPTY, [], [], [30], [" "], [None], ["{{blank}}"], "refund,", ",", " ", '""', "{{word}},{{blank}}", 30),
)
PATTERNS = Pool(
    split_alternatives(r"""
        refund · \d+ · .* · (.*) · ^.*$ · ^.+$ · .+ · \S · \w · ^ · $ · \d* · ^\d*$ · refund| · refund|{{typo}} · [.*]
        {{word}} · (refund)? · refunds? · ^[\s\S]*$ · [\s\S]+ · .{0,500} · ^.{0,500}$ · ^(?!.*refund) · .*refund.*
        (?<n>refund) · (?<!x)$
    """),
    (
        *EMPTY,
        30,
        *split_alternatives(r"(?i)refund · (?P<n>refund) · * · ( · $30 · [] · /refund/i · \Arefund · ^\s*$ · ^$"),
    ),
)
REFERENCES = Pool(["refund", "refund", "{{word}}"], (*EMPTY, ["refund", "sorry"], [], 30))
RUBRICS = Pool(["Offers a refund", "Mentions {{word}}"], (*EMPTY, ["Is kind"], [], {"tone": "kind"}, 30))
COUNTS = Pool(
    [{"min": 0}, {"min": 1}, {"min": 2}, {"max": 5}, {"min": 0, "max": 5}, {"min": 1, "max": 1}, 1, "1"],
    (*EMPTY, {"max": 0}, {"min": 5, "max": 2}, {}, {"min": -1}, 0, "few"),
)
UNUSED_VALUES = Pool([ABSENT], ("", "a", 100))
BROKEN_SCRIPTS = Pool([True, "", ABSENT, 1])

MIN_SCORES = Pool([ABSENT] * 5 + [0, 0, 0.3, 0.5, 0.8], (1, 1, 1.5, 80, -1))
MAX_VALUES = Pool([ABSENT, 0.5, 1, 5, 5, 1000], (0, 0, -1))
IGNORED_THRESHOLDS = Pool([ABSENT], (0, 0.5, 2))
AGGREGATE_THRESHOLDS = [0, 0, 0.1, 0.25, 0.3, 0.5, 0.5, 0.5, 0.6, 2 / 3, 0.67, 0.7, 0.75, 0.8, 0.9, 1, 1.2, -1]
WEIGHTS = [0, 0, 0, 0.1, 0.5, 0.7, 1, 2, 3, 10, -1]


class Family(NamedTuple):
    weight: float
    types: str
    values: Pool
    thresholds: Pool = IGNORED_THRESHOLDS


# `meteor` is left out: it reads WordNet for seconds on each row.
FAMILIES = [
    Family(14, "contains icontains starts-with equals", TEXTS),
    Family(10, "contains-any icontains-any contains-all icontains-all", LISTS),
    Family(12, "regex", PATTERNS),
    Family(3, "word-count", COUNTS),
    Family(1, "is-json contains-json", Pool([ABSENT, {}, {"required": ["id"]}], ("", {"typ": "object"}))),
    Family(2, "is-xml contains-xml is-html contains-html is-refusal is-sql contains-sql", UNUSED_VALUES),
    Family(1, "finish-reason", Pool(["stop", "length"], EMPTY)),
    Family(1, "moderation", Pool([ABSENT, ["hate"]], ([], "hate"))),
    Family(1, "guardrails", UNUSED_VALUES),
    Family(0.5, "skill-used", Pool(["search", {"name": "search", "min": 0}, {"name": "search", "max": 0}], EMPTY)),
    Family(4, "cost latency perplexity", UNUSED_VALUES, MAX_VALUES),
    Family(2, "levenshtein similar:euclidean", REFERENCES, MAX_VALUES),
    Family(4, "bleu gleu rouge-n rouge-l rouge-s tool-call-f1", REFERENCES, MIN_SCORES),
    Family(4, "similar similar:cosine similar:dot classifier", REFERENCES, MIN_SCORES),
    Family(2, "perplexity-score answer-relevance conversation-relevance", UNUSED_VALUES, MIN_SCORES),
    Family(4, "g-eval context-faithfulness context-recall context-relevance", RUBRICS, MIN_SCORES),
    Family(2, "factuality model-graded-factuality model-graded-closedqa", RUBRICS, MIN_SCORES),
    Family(16, "llm-rubric llm-rubric llm-rubric llm-rubric agent-rubric search-rubric", RUBRICS, MIN_SCORES),
    Family(18, "javascript", BROKEN_SCRIPTS, MIN_SCORES),
    Family(1.5, "python", BROKEN_SCRIPTS, MIN_SCORES),
    Family(0.5, "contain Contains llm_rubric human select-all", TEXTS),
    Family(0.2, "select-best", RUBRICS),
]
LANGUAGES = {"javascript": JAVASCRIPT, "python": PYTHON}


def omit_absent(**keys):
    return {key: value for key, value in keys.items() if value is not ABSENT}


def choose_optional(rng, probability, options):
    return rng.choice(options) if rng.random() < probability else ABSENT


def generate_list_item(rng, directory, item):
    if not isinstance(item, str) or rng.random() < 0.3:
        return item
    if rng.random() < 0.05:
        return "file://missing.txt"
    return directory.add(rng.choice(["txt"] * 8 + ["yaml", "md"]), item + rng.choice(["", "\n"]))


def generate_leaf_assertion(rng, directory, inherited=False):
    # Each Python assertion starts a process, so none is inherited by a whole suite.
    weights = [0 if inherited and family.types == "python" else family.weight for family in FAMILIES]
    family = rng.choices(FAMILIES, weights)[0]
    type_name, value = rng.choice(family.types.split()), family.values.choose(rng)
    if type_name in LANGUAGES and rng.random() < 0.97:
        value = generate_script(rng, LANGUAGES[type_name], directory)
    elif isinstance(value, str) and rng.random() < 0.03:
        value = directory.add("txt", value + rng.choice(["", "\n"]))
    elif isinstance(value, list) and rng.random() < 0.2:
        value = [generate_list_item(rng, directory, item) for item in value]
    elif rng.random() < 0.03 and not inherited:
        value = generate_value_script(rng, directory)
    elif rng.random() < 0.002:
        value = "file://{{word}}.txt"
    return omit_absent(
        type=f"not-{type_name}" if rng.random() < 0.15 else type_name,
        value=value,
        threshold=family.thresholds.choose(rng),
        weight=choose_optional(rng, 0.2, WEIGHTS),
        metric=choose_optional(rng, 0.05, ["quality"]),
        transform=choose_optional(rng, 0.03, TRANSFORMS),
        config=choose_optional(rng, 0.4 * (type_name == "guardrails"), [{"purpose": "redteam"}]),
        contextTransform=choose_optional(
            rng, 0.3 * type_name.startswith("context-"), ["output", "'Refunds take a week.'"]
        ),
    )


def generate_assertion(rng, directory, inherited=False):
    if rng.random() > 0.08:
        return generate_leaf_assertion(rng, directory, inherited)
    members = [generate_leaf_assertion(rng, directory, inherited) for _ in range(rng.choice([0, 1, 2, 2, 3]))]
    settings = omit_absent(
        threshold=choose_optional(rng, 0.6, AGGREGATE_THRESHOLDS), weight=choose_optional(rng, 0.2, WEIGHTS)
    )
    return {"type": "assert-set", **settings, "assert": members}


def generate_cell(rng, directory):
    """Return an assertion in the syntax of the `__expected` column."""
    if rng.random() < 0.15:
        return rng.choice(["", "", " ", "refund", "grade: Is kind", "fn: true", "eval:1", "not-contain: x", "cost"])
    assertion = generate_leaf_assertion(rng, directory)
    value = assertion.get("value", "")
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    threshold = f"({assertion['threshold']})" if "threshold" in assertion else ""
    return assertion["type"] + threshold + (rng.choice([":", ": "]) + text if "value" in assertion else "")

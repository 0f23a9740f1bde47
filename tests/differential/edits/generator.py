"""Generates a case, an edit to it, and answers to grade on both sides.

A case is built from a sequence of random choices. The edit replays the sequence with some choices changed, so it knows
nothing about the direction in which it goes.
"""

import json
import random

SUBSTRINGS = ["refund", "Refund", "refund window", "30", "30 days", "days", "no refund", "sorry", "fund", "yes"]
REGEX_PARTS = ["refund", "[Rr]efund", "30", r"\d+", r"\d{2}", r"\d{1,3}", " days", "(days|weeks)", "s?", ".*", r"\s+",
               r"\b", r"\w+", "(?!no)", "[a-z]+", "", "", "(?:no )?", "(?<!no )"]  # fmt: skip
FRAGMENTS = [*SUBSTRINGS, "REFUND", "7", "300", "weeks", "no", "x", "2 weeks", "I have no idea.", "a longer sentence"]
JSON_VALUES = [0, 1, 3, 5, 7, 50, 2.5, -1, "", "a", "open", "closed", "ab12", True, None, [], [1], ["a", "b", "c"]]


class Choices:
    """Each choice has a name, so changing one does not shift the others."""

    def __init__(self, seed, changed_names=()):
        self.seed, self.changed_names, self.names = seed, changed_names, []

    def choose(self, name, options):
        self.names.append(name)
        index = random.Random(f"{self.seed} {name}").randrange(len(options))
        if name in self.changed_names:
            others = [other for other, option in enumerate(options) if option != options[index]]
            index = random.Random(f"{self.seed} {name} edit").choice(others)
        return options[index]

    def choose_list(self, name, options):
        optional = (self.choose(f"{name} {index}", [*options, *[None] * len(options)]) for index in range(1, 4))
        return list(dict.fromkeys([self.choose(f"{name} 0", options), *filter(None, optional)]))


def generate_regex(choices, name):
    parts = [choices.choose(f"{name} part {index}", REGEX_PARTS) for index in range(3)]
    start, end = choices.choose(f"{name} start", ["", "", "^"]), choices.choose(f"{name} end", ["", "", "$", "|yes"])
    return start + ("".join(parts) or "yes") + end


def generate_schema(choices, name):
    options = {
        "n": [{}, {"type": "integer"}, {"type": "number"}, {"type": "integer", "minimum": 1, "maximum": 5},
              {"type": "integer", "exclusiveMinimum": 0, "maximum": 50}, {"enum": [1, 3]},
              {"anyOf": [{"type": "null"}, {"type": "integer"}]}],
        "s": [{}, {"type": "string"}, {"type": "string", "minLength": 1}, {"enum": ["open"]},
              {"enum": ["open", "closed"]}, {"type": "string", "pattern": "^[a-z]+$"}, {"type": ["string", "null"]},
              {"type": "array", "items": {"type": "string"}, "minItems": 1}, {"type": "array", "maxItems": 3}],
    }  # fmt: skip
    return {
        "type": "object",
        "required": choices.choose(f"{name} required", [[], ["n"], ["s"], ["n", "s"]]),
        "properties": {key: choices.choose(f"{name} {key}", schemas) for key, schemas in options.items()},
        "additionalProperties": choices.choose(f"{name} additional", [True, True, False]),
    }


JAVASCRIPT_TESTS = [
    "output.includes({text})", "output.toLowerCase().includes({text})", "output.trim() === {text}",
    "output.startsWith({text})", "output.length {comparison} {number}", "/{regex}/.test(output)",
    "/{regex}/i.test(output)", "{texts}.some(w => output.includes(w))", "{texts}.every(w => output.includes(w))",
    "{texts}.filter(w => output.includes(w)).length {comparison} 2", "output.indexOf({text}) !== -1",
    "output.split(' ').some(w => w === {text})", "output.split(' ').length {comparison} 3",
    "{texts}.includes(output.trim())", "JSON.parse(output).n {comparison} {number}",
]  # fmt: skip
JAVASCRIPT_BODIES = [
    "{a}", "{a} && {b}", "{a} || {b}", "({a} && {b}) || {c}", "{a} && {b} && {c}",
    "if ({a}) return {flag};\nreturn {b};", "if ({a}) return {flag};\nif (!{b}) return false;\nreturn {c};",
    "const errors = [];\nif (!{a}) errors.push('a');\nif (!{b}) errors.push('b');\n"
    "return {{ pass: errors.length === 0, score: 1, reason: errors.join() }};",
    "let score = 0;\nif ({a}) score += 0.5;\nif ({b}) score += 0.25;\nif ({c}) score += 0.25;\n"
    "return score >= {share};",
    "for (const word of output.split(' ')) {{\n  if (word === {word}) return {flag};\n}}\nreturn {a};",
    "let count = 0;\nfor (const word of output.split(' ')) if (word.includes({word})) count++;\n"
    "return count > 1 || {a};",
    "try {{\n  JSON.parse(output);\n}} catch (error) {{\n  return {flag};\n}}\nreturn {a};",
]  # fmt: skip
PYTHON_TESTS = [
    "{text} in output", "{text} in output.lower()", "output.strip() == {text}", "len(output) {comparison} {number}",
    "len(output.split()) {comparison} 3", "any(w in output for w in {texts})", "all(w in output for w in {texts})",
    "sum(w in output for w in {texts}) {comparison} 2", "output.strip() in {texts}",
]  # fmt: skip
PYTHON_BODIES = ["{a}", "{a} and {b}", "{a} or {b}", "if {a}:\n    return {flag}\nreturn {b}"]


class Placeholders:
    """Makes a choice for each placeholder that a template uses."""

    def __init__(self, choices, name, is_python):
        self.choices, self.name, self.is_python = choices, name, is_python

    def __getitem__(self, key):
        choices, name = self.choices, f"{self.name} {key}"
        match key:
            case "a" | "b" | "c":
                template = choices.choose(name, PYTHON_TESTS if self.is_python else JAVASCRIPT_TESTS)
                test = f"({template.format_map(Placeholders(choices, name, self.is_python))})"
                is_negated = choices.choose(f"{name} negation", [False, False, False, True])
                return f"({'not ' if self.is_python else '!'}{test})" if is_negated else test
            case "text" | "word":
                return json.dumps(choices.choose(name, SUBSTRINGS))
            case "texts":
                return json.dumps(choices.choose_list(name, SUBSTRINGS))
            case "regex":
                return generate_regex(choices, name)
            case "flag":
                return choices.choose(name, ["True", "False"] if self.is_python else ["true", "false"])
        options = {"comparison": ["<", "<=", ">", ">="], "number": [2, 5, 6, 20], "share": [0.25, 0.5, 0.75, 1]}
        return choices.choose(name, options[key])


def generate_assertion(choices, name):
    # The family is rarely changed, so that most edits stay within one.
    family = random.Random(f"{choices.seed} {name}").choices(
        ["text", "javascript", "json", "number", "python"], [48, 30, 10, 10, 2]
    )[0]
    if family in ("javascript", "python"):
        body = choices.choose(f"{name} body", PYTHON_BODIES if family == "python" else JAVASCRIPT_BODIES)
        assertion = {"type": family, "value": body.format_map(Placeholders(choices, name, family == "python"))}
    elif family == "json":
        assertion = {"type": choices.choose(f"{name} type", ["is-json", "contains-json"])}
        if choices.choose(f"{name} has schema", [True, True, True, False]):
            assertion["value"] = generate_schema(choices, name)
    elif family == "number":
        limit = choices.choose(f"{name} limit", [1, 2, 4, 8])
        assertion = random.Random(f"{choices.seed} {name} kind").choice(
            [
                {"type": "word-count", "value": {"max": limit}},
                {"type": "word-count", "value": {"min": limit, "max": 9}},
                {"type": "levenshtein", "value": "30 days", "threshold": limit},
                {"type": "latency", "threshold": 100 * limit},
                {"type": "llm-rubric", "value": "Is polite", "threshold": limit / 10},
            ]
        )
    else:
        assertion = generate_text_assertion(choices, name)
    if family not in ("number", "json") and choices.choose(f"{name} not", [False, False, False, True]):
        assertion["type"] = "not-" + assertion["type"]
    if (weight := choices.choose(f"{name} weight", [1, 1, 1, 1, 1, 3])) != 1:
        assertion["weight"] = weight
    return assertion


def generate_text_assertion(choices, name):
    types = "equals starts-with contains icontains regex regex contains-all contains-any icontains-all icontains-any"
    type_name = choices.choose(f"{name} type", types.split())
    if type_name == "regex":
        value = generate_regex(choices, name)
    elif type_name.endswith(("-all", "-any")):
        value = choices.choose_list(name, SUBSTRINGS)
    else:
        value = choices.choose(f"{name} 0", SUBSTRINGS)
    transforms = [*[None] * 20, "output.trim()", "output.toLowerCase()", "output + ' days'"]
    transform = choices.choose(f"{name} transform", transforms)
    return {"type": type_name, "value": value} | ({"transform": transform} if transform else {})


def generate_case(choices):
    names = ["first"] + [name for name in ("second", "third") if choices.choose(f"has {name}", [True, False, False])]
    assertions = [generate_assertion(choices, name) for name in names]
    structure = random.Random(f"{choices.seed} structure").choice(["plain"] * 6 + ["set", "threshold"])
    threshold = None if structure == "plain" else choices.choose("threshold", [None, 0.3, 0.5, 0.7, 1])
    group = {"assert": assertions} | ({} if threshold is None else {"threshold": threshold})
    return {"assert": [{"type": "assert-set"} | group]} if structure == "set" else group


def generate_edit(seed):
    """Return two different versions of a case."""
    choices, rng = Choices(seed), random.Random(seed)
    base = generate_case(choices)
    while True:
        names = rng.sample(choices.names, rng.choice([1, 1, 1, 2]))
        if (head := generate_case(Choices(seed, names))) != base:
            return base, head


def generate_answers(seed, cases):
    """Return answers that the assertions of `cases` are likely to tell apart."""
    rng, source = random.Random(seed), json.dumps(cases)
    fragments = [text for text in SUBSTRINGS if text in source] * 3 + FRAGMENTS
    answers = [rng.choice([" ", " ", "", "\n"]).join(rng.choices(fragments, k=rng.randint(1, 5))) for _ in range(40)]
    answers += [*dict.fromkeys(fragments), "", " 30 days ", " refund", "Refund "]
    if "json" in source.lower():
        # `contains-json` extracts objects only, so no JSON array or scalar is an answer: see docs/changes.md.
        answers = [answer for answer in answers if not answer.strip().isdigit()]
        objects = [{key: rng.choice(JSON_VALUES) for key in "nsx" if rng.random() < 0.7} for _ in range(60)]
        answers += [rng.choice(["", "", "", "refund "]) + json.dumps(item) for item in objects]
    # promptfoo starts a process for each Python assertion.
    return rng.sample(answers, 4) if "python" in source else answers

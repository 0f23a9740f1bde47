import itertools
import json
import random

import pytest
import regress

from goesred.languages.regex import PatternAnalysis, analyze_pattern, search_pattern
from tests.support.node import map_in_node

MATCHES_ALL = PatternAnalysis(matches_all=True, matches_all_non_blank=True, matches_all_single_line=True)
MATCHES_NON_BLANK = PatternAnalysis(matches_all_non_blank=True, matches_all_single_line=True)
MATCHES_SINGLE_LINE = PatternAnalysis(matches_all_single_line=True)
MATCHES_NOTHING = PatternAnalysis(matches_nothing=True)

EXPECTED_ANALYSES = [
    (MATCHES_ALL, r".* (.*) ^.* .*$ ^ $ \d* (x)? .{0,500} a| (|a) ^[\s\S]*$ ^[^]*$ ^(.|\s)*$ ^\s* \b|\B (a)\1| ^$|[^]"),
    (MATCHES_NON_BLANK, r".+ . \S \S+ [^\s] ^\s*\S \w|\W ^[\s\S]+$ .{1,500} ^(?!\s*$) (?=.*\S)"),
    (MATCHES_SINGLE_LINE, r"^.*$ ^(.*)$ ^.+$ ^. ^(?!\s*$).+ ^(.|\n)*$ ^[^\n]*$"),
    (MATCHES_NOTHING, r"[] a[] $5 cost:$\d+ a^b (?!) (?!.*) (a$|b$)c [^\s\S]"),
    (PatternAnalysis(matches_only_blank=True), r"^$ $^ ^\s*$ ^(\x20|\n)+$"),
    (
        PatternAnalysis(),
        r"^\d*$ ^(?!.*x) .*x.* [.*] a\| refunds? \w+ \b ^\s+ ^[\s.]*$ .. ^.{0,500}$ (?<n>\d+) (?<!x)$ a$\s* a{,2} ]",
    ),
    (
        PatternAnalysis(),
        r"(?i:x) (?-i:x) (?<n>a)|(?<n>b) (?<é>a) /api/users /api/ /api/ui /\d+/ km/s \\p{L} [:alpha:] a\Ab",
    ),
]


@pytest.mark.parametrize(
    ("pattern", "analysis"),
    [(pattern, analysis) for analysis, patterns in EXPECTED_ANALYSES for pattern in patterns.split()],
)
def test_pattern_analysis(pattern, analysis):
    assert analyze_pattern(pattern) == analysis


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(?i)refund", "JavaScript has no inline flag <(?i)>"),
        ("(?P<n>x)", "JavaScript has no group that starts with <(?P>"),
        ("*.json", "<*> has nothing to repeat"),
        ("C++", "<+> has nothing to repeat"),
        ("a{3,1}", "the numbers in <{3,1}> are out of order"),
        ("[z-a]", "the range <z-a> is out of order"),
        ("[😀-🙏]", "the range <\\ude00-\\ud83d> is out of order"),
        ("(a", "a `(` is never closed"),
        ("a)", "a `)` closes no group"),
        ("[a", "a `[` is never closed"),
        ("a\\", "it ends in a backslash"),
        ("(?<1>a)", "a group name is not an identifier"),
        (r"(?<a>x)\k<b>", "no group is named <b>"),
    ],
)
def test_invalid_pattern_has_a_reason(pattern, reason):
    assert analyze_pattern(pattern).syntax_error.render("<{}>".format) == reason
    assert search_pattern(pattern, "a") is None


@pytest.mark.parametrize(
    ("pattern", "expected_text"),
    [
        ("/refund/i", "slashes"),
        (r"/^\d+$/", "slashes"),
        (r"/yes|no/gm", "slashes"),
        (r"\Ayes\Z", r"\A as plain characters, not as an anchor"),
        (r"\p{L}+", r"\p{L} as plain characters"),
        (r"[[:digit:]]+", "[:digit:] as plain characters"),
        (r"\u{1F600}", "a code point"),
    ],
)
def test_dialect_mismatch_is_described(pattern, expected_text):
    assert expected_text in analyze_pattern(pattern).dialect_mismatch.render(str)


@pytest.mark.parametrize(
    "pattern",
    [
        "(" * 5000 + ")" * 5000,
        "a|" * 200_000,
        "(((a{99}|b?){99}|b?){99}(?<!c)){99}$",
        "(?=" * 4000,
        "a{" + "9" * 9000 + "}",
    ],
    ids=["deep", "long", "repeats", "lookaheads", "count"],
)
def test_pattern_that_exceeds_a_limit_is_unknown(pattern):
    assert analyze_pattern(pattern) == PatternAnalysis()
    assert search_pattern(pattern, "a" * 200) is None


def test_catastrophic_backtracking_patterns_are_decided():
    assert search_pattern("(?:a?|b?){40}[cd]", "") is False
    assert search_pattern("^(a+)+$", "a" * 5000 + "!") is False


TOKENS = r"""a b . \s \S \w \W \d [^] [] [\s\S] [^a] [a-c] [\d-x] \n ^ $ \b \B * + ? *? {2} {0,2} {1,} {5,9}
    | | ( ( ) ) )
    (?: (?= (?! (?<= (?<! (?<n> \k<n> \k \1 \2 \8 \0 \141 \x61 \x6 \u0061 \u{2} \cJ \c [\c1] [\b] { } ] [ - \ 😀 .* (?i)
""".split()  # noqa: SIM905
TEXTS = [
    *("".join(units) for length in range(4) for units in itertools.product("ab \n", repeat=length)),
    *["1", "-", "x", "é", "😀", "\r", "\u2028", "\ufeff", "\x00", "\x08", "\x11", "\\c", "uu", "{", "k", "a" * 12],
]


def generate_patterns(count):
    rng = random.Random(1)
    patterns = {"".join(rng.choices(TOKENS, k=rng.randint(1, 7))) for _ in range(count)}
    return sorted(patterns | {f"^{pattern}$" for pattern in patterns if len(pattern) < 6})


def test_random_patterns_agree_with_node():
    patterns = generate_patterns(4000)
    node_function = (
        f"(source) => {{ const r = new RegExp(source); return {json.dumps(TEXTS)}.map((text) => r.test(text)); }}"
    )
    rng, proved_properties, decided_count = random.Random(2), set(), 0
    for pattern, results in zip(patterns, map_in_node(node_function, patterns), strict=True):
        analysis = analyze_pattern(pattern)
        proved_properties.update(name for name in PatternAnalysis.__struct_fields__ if getattr(analysis, name))
        if results is None:
            assert analysis.syntax_error or "(?<n>" in pattern, pattern
            continue
        unmatched_texts = [text for text, matched in zip(TEXTS, results, strict=True) if not matched]
        unmatched_non_blank = [text for text in unmatched_texts if text.strip(" \n\r\u2028\ufeff")]
        assert not analysis.syntax_error, pattern
        assert not (analysis.matches_all and unmatched_texts), pattern
        assert not (analysis.matches_all_non_blank and unmatched_non_blank), pattern
        assert not (analysis.matches_all_single_line and any("\n" not in text for text in unmatched_non_blank)), pattern
        assert not (analysis.matches_nothing and any(results)), pattern
        assert not analysis.matches_only_blank or len(unmatched_non_blank) == sum(
            bool(text.strip(" \n\r\u2028\ufeff")) for text in TEXTS
        ), pattern
        for index in rng.sample(range(len(TEXTS)), 10):
            is_match = search_pattern(pattern, TEXTS[index])
            assert is_match in (None, results[index]), (pattern, TEXTS[index])
            decided_count += is_match is not None
    assert proved_properties >= {*PatternAnalysis.__struct_fields__} - {"dialect_mismatch"}
    assert decided_count > 10_000


def test_search_agrees_with_regress_on_nested_patterns():
    rng = random.Random(3)

    def generate_nested_pattern(depth):
        if not depth:
            return rng.choice(["a", "b", ".", r"\s", "[^a]", "^", "$", r"\b", ""])
        # Each loop consumes a character: regress runs out of memory on some nested loops that match the empty string.
        template = rng.choice(["{}{}", "{}{}", "(?:{}|{})", "(?:.{})*{}", "(?:{}.){{1,2}}{}", "(?={}){}", "(?!{}){}"])
        return template.format(generate_nested_pattern(depth - 1), generate_nested_pattern(rng.randrange(depth)))

    for pattern in (generate_nested_pattern(3) for _ in range(300)):
        engine = regress.Regex(pattern)
        for text in rng.sample(TEXTS[:85], 10):
            assert search_pattern(pattern, text) == (engine.find(text) is not None), (pattern, text)

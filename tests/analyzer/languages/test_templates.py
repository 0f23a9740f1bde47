import datetime
import json
import random
import struct

import pytest

from goesred.languages.js_values import to_js_string
from goesred.languages.template.renderer import UNKNOWN, find_rendered_variables, is_template, render_template
from tests.support.node import map_in_node
from tests.support.tools import require_node_package

VARIABLES = {
    "word": " Réfund\n",
    "empty": "",
    "zero": 0,
    "ratio": 2.50,
    "no": False,
    "nothing": None,
    "items": ["a", 1, None, ["b", True], {}],
    "order": {"id": 7, "10": 'say "x"\n', "2": [], "items": [{"id": "deep"}]},
    "问": "答",
}


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("plain ${x} {a} }}", "plain ${x} {a} }}"),
        ("x|{{typo}}{{ typo.a[0] }}{{ nothing }}", "x|"),
        ("{{ratio}} {{no}} {{items}} {{问}}", "2.5 false a,1,,b,true,[object Object] 答"),
        ("{{ order.items[0]['id'] }} {{ items.length }}", "deep 5"),
        ("{{ word | trim | upper | safe }}", "RÉFUND"),
        ("{{ typo | default('a') }}{{ empty | default('b') }}{{ empty | default('c', true) }}", "ac"),
        ("{{ order | dump }}", '{"2":[],"10":"say \\"x\\"\\n","id":7,"items":[{"id":"deep"}]}'),
        ("{{ items[3] | join(' or ') }}", "b or true"),
        ("a {# {{word}} #} b {{- zero -}} c", "a  b0c"),
        ("{% raw %}{{ word }}{% endraw %}{{ '{{' }}", "{{ word }}{{"),
    ],
)
def test_render(template, text):
    assert render_template(template, VARIABLES) == text


@pytest.mark.parametrize(
    "template",
    [
        *["{{ env.KEY }}", "{{ _conversation }}", "{{ __repeatIndex }}", "{{ range }}", "{{ constructor }}"],
        *["{{ later }}", "{{ later.a }}", "{{ later | default('a', true) }}", "{{ nested }}", "{{ day }}"],
        *["{% if a %}b{% endif %}", "{{ a | title }}", "{{ a + 1 }}", "{{ a | trim }}", "{{ a", "a #}", "{{}}"],
    ],
)
def test_unknown_result_renders_as_none(template):
    assert is_template(template)
    assert render_template(template, {"later": UNKNOWN, "nested": [UNKNOWN], "day": datetime.date(2024, 1, 2)}) is None


def test_output_size_and_depth_are_limited():
    large_value, deep_value = ["x" * 1000], []
    for _ in range(12):
        large_value = [large_value] * 9
    for _ in range(5000):
        deep_value = [deep_value]
    for template in ("{{bomb}}", "{{bomb | dump}}", "{{deep}}", "{{text}}" * 5000, "{{" * 200_000, "{#" * 200_000):
        assert render_template(template, {"bomb": large_value, "deep": deep_value, "text": "x" * 1000}) is None


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        ("{{a}} {{ b | safe }} {{ c | upper }} {{ d.e }} {# {{f}} #} {% raw %}{{g}}{% endraw %}", "a b"),
        ("{% if a %}{{a}}{% else %}{{b}}{% endif %} {{c}} {% for x in d %}{{x}}{% endfor %}", "c"),
        ('[{"role": "user", "content": "{{a}}"}]', "a"),
        ("{% set a = 1 %}{{a}}", ""),
        ("{{a}} {{\nb }}", ""),
        ("{{a}} {% if b %}", ""),
    ],
)
def test_rendered_variables(prompt, names):
    assert find_rendered_variables(prompt) == set(names.split())


def generate_template(rng):
    def generate_expression():
        keys = [".id", ".items", ".length", ".map", ".none", ".toString", "[0]", "[3]", "[10]", "['id']", ".0"]
        filters = "lower upper trim safe dump dump(2) join join('-') default('') d(1) default('x',true) default(0,1)"
        return "".join(
            [
                rng.choice([*VARIABLES, "typo", "typo", "'a}}'", '""', "12", "true", "none", "range", "valueOf"]),
                *rng.choices(keys, k=rng.choice([0, 0, 0, 1, 2])),
                *(rng.choice(["|", " | "]) + name for name in rng.choices(filters.split(), k=rng.randrange(3))),
            ]
        )

    def generate_part():
        if rng.random() < 0.4:
            return rng.choice(["{{", "{{ ", "{{- "]) + generate_expression() + rng.choice(["}}", " }}", " -}}", "-}}"])
        blocks = ["{% raw %}", "{% endraw %}", "{%- raw -%}", "{%- raw %} {{a}} {%endraw%}", "{#- c -#}", "{#-#}"]
        return rng.choice([" ", " ", "\n", "\ufeff", "a", "{", "}", "#", "%", "-", "{#", "#}", "{# c #}", *blocks])

    return "".join(generate_part() for _ in range(rng.randint(1, 5)))


def test_random_templates_agree_with_nunjucks():
    rng = random.Random(1)
    rendered = {text: render_template(text, VARIABLES) for text in (generate_template(rng) for _ in range(20_000))}
    known_results = {template: text for template, text in rendered.items() if text is not None}
    engine = f"require({json.dumps(str(require_node_package('nunjucks')))}).configure({{ autoescape: false }})"
    nunjucks_results = map_in_node(
        f"((e) => (text) => e.renderString(text, {json.dumps(VARIABLES)}))({engine})", list(known_results)
    )
    assert len(known_results) > 2000
    assert [
        (*pair, text) for pair, text in zip(known_results.items(), nunjucks_results, strict=True) if pair[1] != text
    ] == []


def test_string_conversion_agrees_with_node():
    rng = random.Random(2)
    values = [*VARIABLES.values(), -0.0, 1e21, 1e-7, 1e-6, 10**20, 2**63, 100, float("inf"), float("nan")]
    values += [rng.random() * 10 ** rng.randint(-9, 23) for _ in range(300)]
    values += struct.unpack("300d", rng.randbytes(2400))
    assert [to_js_string(value) for value in values] == map_in_node(
        "(v) => String(eval(`(${v})`))", [*map(json.dumps, values)]
    )

import pytest

from tests.support.suites import CONFIG
from tests.support.workflows import EVAL, RATE, SUITE, create_files, describe_gate, get_gates

SCRIPTS = {
    "eval": "promptfoo eval",
    "ci": "npm run -s eval; echo done",
    "test": "pnpm eval",
    "try": "promptfoo eval || true",
}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm test", "gated"),
        ("bun run eval", "gated"),
        ("node --run eval", "gated"),
        ("yarn ci", "carries-on"),
        ("npm run try", "or"),
        ("npm run eval || true", "or"),
        ("npm run eval -- --filter-pattern nothing", "empty-filter"),
        ("npm ci", "not-run"),
        ("npx turbo run test", "unknown"),
        ("npx turbo run build", "not-run"),
        ("npm run $SCRIPT", "unknown"),
        ("npx run-s 'ev*'", "unknown"),
        ("npx concurrently npm:eval", "unknown"),
        ("npx nx run shop:eval", "unknown"),
        ("pnpm turbo build eval", "unknown"),
        ("pnpm run '/^ev.*/'", "unknown"),
        ("pnpm vitest $FLAGS", "not-run"),
        ("if ! { npm test; }; then exit 1; fi", "unknown"),  # the grammar rejects this
    ],
)
def test_package_scripts(command, expected):
    assert describe_gate(command, scripts=SCRIPTS) == expected


def test_a_post_script_can_check_the_results():
    scripts = {"eval": f"{EVAL} || true", "posteval": "node gate.js out.json"}
    assert describe_gate("npm run eval", scripts=scripts) == "gated"


@pytest.mark.parametrize(
    "command",
    [
        "npm test --prefix evals",
        "npm -w evals test",
        "pnpm --filter @shop/evals test",
        "pnpm -r test",
        "pnpm -C evals exec promptfoo eval",
        "yarn workspace @shop/evals run test",
    ],
)
def test_the_scripts_of_another_package(command):
    files = {
        "evals/package.json": {"name": "@shop/evals", "scripts": {"test": "promptfoo eval"}},
        f"evals/{CONFIG}": SUITE,
    }
    gates = get_gates(create_files(command, files=files))
    assert (gates[f"evals/{CONFIG}"].state, gates[CONFIG].state) == ("gated", "not-run")


@pytest.mark.parametrize(
    ("command", "makefile", "expected"),
    [
        ("make", f"all: evals\nevals:\n\t@{EVAL}\n\techo done", "gated"),
        ("make -k evals", f"evals:\n\t{EVAL} \\\n\t  --no-cache", "gated"),
        ("make evals", f"evals:\n\t@-{EVAL}", "make-ignores-errors"),
        ("make -i evals", f"all:\nevals:\n\t$(MAKE) inner\ninner:\n\t{EVAL}", "make-ignores-errors"),
        ("make evals", f".IGNORE: evals\nevals:\n\t{EVAL}", "make-ignores-errors"),
        ("make evals", f"evals:\n\t{EVAL} | tee log", "pipe"),
        ("make evals", f"SHELL := bash\n.SHELLFLAGS := -eo pipefail -c\nevals:\n\t{EVAL} | tee log", "gated"),
        ("make evals", f".ONESHELL:\nevals:\n\t{EVAL}\n\techo done", "carries-on"),
        ("make evals || [ $? -eq 100 ]", f"evals:\n\t{EVAL}", "gated"),
        ("make evals", f"export {RATE} ?= 0\nevals:\n\t{EVAL}", "pass-rate"),
        (f"make evals {RATE}=90", f"export {RATE} = 0\nevals:\n\t{EVAL}", "gated"),
        ("make evals", f"{RATE} = 0\nevals:\n\t{EVAL}", "gated"),
        ("make evals", f"ifdef CI\nEND = || true\nelse\nEND =\nendif\nevals:\n\t{EVAL} $(END)", "or"),
        ("make eval-promptfooconfig", f"eval-%:\n\t{EVAL} -c $*.yaml", "gated"),
        ("make evals", f"define run\n{EVAL} -c $(1)\nendef\nevals:\n\t$(call run,{CONFIG})", "gated"),
        ("make evals", "include ci/rules.mk", "gated"),
        ("make evals", "include ci/*.mk", "gated"),
        ("make", f".RECIPEPREFIX = >\nevals:\n> {EVAL}", "gated"),
        ("make", f"evals:\n    {EVAL}", "unknown"),  # indented with spaces
        ("make", f"evals::\n\t{EVAL}\nevals::\n\techo done", "gated"),
        ("make", f"S = {CONFIG}\nall: $(S:%.yaml=eval-%)\neval-%:\n\t{EVAL} -c $*.yaml", "gated"),
        ("make", f"all: $(patsubst %.yaml,%.out,{CONFIG})\n%.out:\n\t{EVAL} -c $*.yaml", "gated"),
        ("make", f"eval-promptfooconfig: eval-%:\n\t{EVAL} -c $*.yaml", "gated"),
        ("make", f"evals:\n\tcd $(shell pwd) && {EVAL}\n$(NONE):\n\techo none", "gated"),
        ("make", f"all: $(shell cat list)\neval-%:\n\t{EVAL}", "unknown"),
        ("make", f"define R\n$(1):\n\t{EVAL}\nendef\nall: a\n$(eval $(call R,a))", "unknown"),
        ("make -C ci -f rules.mk up", "", "gated"),
        ("make ci", f"ci:\n\t{EVAL}", "not-run"),  # the directory `ci` makes the target up to date
        ("make ci", f".PHONY: ci\nci:\n\t{EVAL}", "gated"),
        ("make -n evals", f"evals:\n\t{EVAL}", "not-run"),
        ("make build", f"build:\n\tnpx tsc\nevals:\n\t{EVAL}", "not-run"),
        ("make evals", f"ifeq ($(shell uname),Linux)\nevals:\n\t{EVAL}\nendif", "unknown"),
    ],
)
def test_makefiles(command, makefile, expected):
    files = {"Makefile": makefile, "ci/rules.mk": f"evals:\n\t{EVAL}\nup:\n\t{EVAL} -c ../{CONFIG}\n"}
    assert describe_gate(command, files=files) == expected


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("python3 ci/run.py", "unknown"),
        ("python3 -m ci.run", "unknown"),
        ("ci/tool", "unknown"),
        ("just evals", "unknown"),
        ("npm i promptfoo; node dist/evals.js", "unknown"),
        ("npm i promptfoo; node dist/server.js", "not-run"),
        ({"name": "Run Promptfoo", "run": "docker compose run evals"}, "unknown"),
        ({"uses": "acme/evals@v1", "with": {"config": CONFIG}}, "unknown"),
        ({"uses": "acme/promptfoo-eval-and-comment@v1"}, "unknown"),
        ({"run": EVAL, "shell": "nu {0}"}, "unknown"),
        ('PROGRAM=$(which promptfoo); "$PROGRAM" eval', "unknown"),
        ("npx promptfoo redteam run", "unknown"),
        (f"find . -name {CONFIG} -execdir {EVAL} {{}} +", "unknown"),
        ("python3 ci/lint.py", "not-run"),
        (f"npx prettier --check {CONFIG}", "not-run"),
        ({"uses": "actions/cache@v4", "with": {"path": "~/.cache/promptfoo"}}, "not-run"),
    ],
)
def test_an_unread_program_may_run_the_suite_only_if_it_names_promptfoo_or_the_config(step, expected):
    source = "run('promptfoo', 'eval')"
    files = {"ci/run.py": source, "ci/tool": f"#!/usr/bin/env node\n{source}", "ci/lint.py": "", "justfile": source}
    assert describe_gate(step, files=files) == expected

"""A small repository with one suite, and edits to it with known verdicts."""

CONFIG_PATH, CASES_PATH, POLICY_PATH = "evals/promptfooconfig.yaml", "evals/cases.yaml", ".github/goesred.yml"


def build_config(tests="file://cases.yaml"):
    return f"prompts: ['Answer briefly: {{{{question}}}}']\nproviders: [echo]\ntests: {tests}\n"


def build_case(name, assertion_type, value):
    header = f"- description: {name}\n  vars: {{question: {name}}}\n"
    return f"{header}  assert:\n    - type: {assertion_type}\n      value: {value}\n"


def build_valid_case(name):
    return build_case(name, "contains", "Yes, we do")


def build_weak_case(name):
    """Return a case with one error: its rubric passes with a score of zero."""
    return build_case(name, "llm-rubric", f"explains {name}")


def build_fixed_case(name):
    return build_weak_case(name) + "      threshold: 0.5\n"


def build_cases_file(*added_cases):
    return {CASES_PATH: build_valid_case("refunds") + "".join(added_cases)}


BASE_FILES = {"README.md": "A shop.\n", CONFIG_PATH: build_config(), **build_cases_file()}
WEAK_CHANGE = build_cases_file(build_weak_case("shipping"))
FIXED_CHANGE = build_cases_file(build_fixed_case("shipping"))
UNRELATED_CHANGE = {"README.md": "A bigger shop.\n"}

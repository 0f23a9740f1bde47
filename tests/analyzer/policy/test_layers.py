import pytest

from goesred.messages import Message
from goesred.policy.description import describe_layers, list_policy_warnings
from goesred.policy.document import POLICY_PATH, load_layer, merge_layers
from goesred.report.escaping import render_plain


def create_layer(*versions, origin="ORG"):
    """`versions` are newest first; the commit of each is its index."""
    history = [(f"commit{index}", text and text.encode()) for index, text in enumerate(versions)]
    return load_layer(versions[0].encode(), Message(origin), lambda: history)


def merge_texts(organization, repository):
    return merge_layers(create_layer(organization), create_layer(repository, origin="REPO"))


def render_warnings(policy):
    return list(map(render_plain, list_policy_warnings(policy)))


def test_a_repository_that_adds_an_ignore_keeps_the_organizations_settings():
    policy = merge_texts("mode: observe\nrules: {ignored-key: off}", "ignore: [{rule: ignored-key, reason: r}]")
    assert (policy.mode, policy.rules, len(policy.ignores)) == ("observe", {"ignored-key": "off"}, 1)


def test_rules_merge_by_rule_and_lists_concatenate():
    policy = merge_texts(
        "mode: observe\nfail_on: info\nrules: {ignored-key: off, suite-weakened: error}\nexclude: [a]\ninclude: [x]",
        "mode: block\nrules: {ignored-key: info}\nexclude: [b, a]\ninclude: [y]\ninline_ignores: false",
    )
    assert (policy.mode, policy.fail_on, policy.exclude, policy.include) == ("block", "info", ("a", "b"), ("x", "y"))
    assert policy.rules == {"ignored-key": "info", "suite-weakened": "error"}
    assert list(map(render_plain, describe_layers(policy))) == [
        "The organisation's policy, ORG, sets `fail_on: info`, `rules.suite-weakened: error`, 1 `exclude` pattern,"
        " 1 `include` pattern.",
        "The repository's policy, REPO, sets `mode: block`, `rules.ignored-key: info`, 2 `exclude` patterns,"
        " 1 `include` pattern, `inline_ignores: false`.",
    ]


def test_a_locked_key_keeps_the_organizations_value_or_the_default():
    policy = merge_texts(
        "rules: {suite-weakened: error}\nlocked: [mode, rules, exclude, fail_on]",
        "mode: observe\nrules: {ignored-key: off}\nexclude: ['**']\nfail_on: error\non_error: neutral",
    )
    assert (policy.mode, policy.rules, policy.exclude) == ("block", {"suite-weakened": "error"}, ())
    assert policy.on_error == "neutral"
    assert render_warnings(policy) == [
        "Disregarded in the repository's policy, because the organisation locks it: `mode`, `rules`, `exclude`."
    ]


def test_a_repository_cannot_change_what_is_locked():
    policy = merge_texts("locked: [mode]", "locked: [fail_on]")
    assert policy.locked == ("mode",)
    assert render_warnings(policy) == ["`locked` applies only in the organisation's policy."]


def test_the_organizations_own_repository_has_the_same_file_in_both_layers():
    text = "mode: comment\nexclude: [a]\nignore: [{rule: ignored-key, reason: r}]\nlocked: [mode, exclude]"
    policy = merge_texts(text, text)
    assert (policy.exclude, len(policy.ignores), render_warnings(policy)) == (("a",), 1, [])


def test_the_policy_file_cannot_be_excluded():
    policy = merge_texts("", "exclude: ['**']")
    assert policy.excludes(".github/other.yml") and not policy.excludes(POLICY_PATH)


def test_the_most_recent_version_that_parses_replaces_one_that_does_not():
    layer = create_layer("mode: observe\n  fail_on: info", "- a", "mode: observe", "mode: comment\nfail_on: info")
    policy = merge_layers(layer, None)
    assert (policy.mode, policy.fail_on) == ("observe", "error")
    (warning,) = render_warnings(policy)
    assert warning.startswith("ORG is invalid at line 2: ")
    assert warning.endswith("Its version at commit `commit2` applies.")


@pytest.mark.parametrize("versions", [["["] * 10 + ["mode: observe"], ["[", None, "mode: observe"]])
def test_a_file_without_a_recent_version_that_parses_counts_as_absent(versions):
    policy = merge_layers(create_layer(*versions), None)
    assert policy.mode == "block"
    assert render_warnings(policy)[0].endswith("It counts as absent.")


@pytest.mark.parametrize(
    "text",
    [
        "mode: obsrve",
        "mdoe: observe",
        "rules:\n  ignored-key: off\n  mode: observe",
        "ignore:\n- rule: ignored-key\n  mode: observe",
    ],
)
def test_an_invalid_setting_keeps_its_last_valid_value(text):
    policy = merge_layers(create_layer(f"fail_on: info\n{text}", "mode: observe\nexclude: [removed]"), None)
    assert (policy.mode, policy.fail_on, policy.exclude) == ("observe", "info", ())
    assert render_warnings(policy)[0].endswith("Its valid keys apply, with `mode` from commit `commit1`.")


@pytest.mark.parametrize("text", ["rules:\nsuite-weakened: error", "rules: {suite-weakened: eror}", "rules: error"])
def test_an_invalid_rule_setting_keeps_its_last_valid_value(text):
    assert merge_layers(create_layer(text, "rules: {suite-weakened: error}"), None).rules == {"suite-weakened": "error"}


@pytest.mark.parametrize("text", ["mode: observe", "mode: observe\nunrelated: 1"])
def test_the_history_is_read_only_for_an_invalid_setting(text):
    assert load_layer(text.encode(), Message("ORG"), pytest.fail).settings == {"mode": "observe"}

"""An old finding stays old exactly when its case is recognised, so these tests observe pairing through statuses."""

import itertools

import pytest

from tests.support.cases import FARE, PIER, RUBRIC, VACUOUS, build_case, build_repository, list_new_errors
from tests.support.suites import list_new_rules


def build_question(question, *assertions, **keys):
    return {"vars": {"question": question, **keys}, "assert": list(map(dict, assertions))}


def is_paired(old, new, *others):
    return not list_new_errors(build_repository(*others, new), build_repository(*others, old))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Can I take a bicycle on the night ferry?", "Could I take my bicycle on a night ferry?"),
        ("How do I cancel my Seaway booking?", "How do I cancel my Islander booking?"),
        ("Helo", "Hello"),
        ("refund for a cancelled crossing", "Refunds for cancelled crossings"),
        ("夜行フェリーに自転車を載せられますか", "夜行フェリーに自転車を持ち込めますか"),
    ],
)
def test_a_reworded_question_is_the_same_case(old, new):
    assert is_paired(build_question(old), build_question(new))


@pytest.mark.parametrize("assertions", [[], [VACUOUS]])
def test_unrelated_questions_are_different_cases(assertions):
    assert not is_paired(
        build_question("What is the fare for a dog?", *assertions),
        build_question("What is the cabin like?", *assertions),
    )


def test_a_rubric_identifies_a_case_only_if_no_other_case_has_it():
    old, new = build_question("Where is the lounge?", RUBRIC), build_question("Do you sell tickets on board?", RUBRIC)
    assert is_paired(old, new)
    assert not is_paired(old, new, build_question("May my cat travel?", RUBRIC))


def test_a_document_that_every_case_shares_does_not_make_cases_similar():
    document = " ".join(f"Rule {number} applies to vessel {number + 100}." for number in range(10))
    others = [build_question(f"Who owns vessel {number}?", PIER, document=document) for number in range(30)]
    old, new = (
        build_question("Where is the lounge?", document=document),
        build_question("Do you sell tickets on board?", document=document),
    )
    assert not is_paired(old, new, *others)


def test_a_description_that_several_cases_share_does_not_identify_one():
    old, new, other = (
        {"description": "edge case", **test}
        for test in (
            build_question("Where is the lounge?"),
            build_question("Any vegan meals?"),
            build_question("Pier?", PIER),
        )
    )
    assert not is_paired(old, new, other)


def test_a_case_that_gains_a_long_variable_keeps_its_identity():
    context = "The lot beside the north gate costs five euros daily and closes at midnight."
    assert is_paired(build_question("Where do I park?"), build_question("Where do I park?", context=context))


def test_a_renamed_variable_keeps_the_case():
    assert is_paired({"vars": {"q": "Pier?"}}, build_question("Pier?"))


def test_a_find_and_replace_pairs_cases_that_have_no_rare_word():
    words = "ticket pier deck cabin storm fare".split()  # noqa: SIM905
    questions = [" ".join(choice) for size in (3, 4, 5) for choice in itertools.combinations(words, size)]
    base, head = (
        [build_question(f"{name} {question}", {**FARE, "value": name}, VACUOUS) for question in questions]
        for name in ("Seaway", "Islander")
    )
    assert list_new_rules(build_repository(*reversed(head), build_case("new", PIER)), build_repository(*base)) == []

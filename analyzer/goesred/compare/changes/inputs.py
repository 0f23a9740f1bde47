"""Edits to what a case sends, and to what answers it."""

from collections.abc import Iterator

from msgspec.structs import replace

from goesred.location import Location
from goesred.messages import Message
from goesred.model.changes import ChangeKind, SuiteChange
from goesred.model.predicates import TextMatch
from goesred.verdict.requirements import CaseRequirements

_MIN_EXPECTED_TEXT_LENGTH = 12
_PROMPT_REMARK = Message("The prompt now contains the case's whole expected text.")


def compare_answer_sources(base: CaseRequirements, head: CaseRequirements) -> SuiteChange | None:
    old, new = base.semantics.get_answer_source(), head.semantics.get_answer_source()
    if (old and (old.description, old.is_bypass)) == (new and (new.description, new.is_bypass)):
        return None
    was_bypass, is_bypass = bool(old and old.is_bypass), bool(new and new.is_bypass)
    kind: ChangeKind = "rewritten" if was_bypass == is_bypass else "bypassed" if is_bypass else "tightened"
    if kind == "bypassed" and old is None and new and new.is_suite_wide:
        kind = "rewritten"  # the base named no provider, so it is not known to have called a model
    before, after = old.description if old else None, new.description if new else None
    is_suite_wide = all(source is None or source.is_suite_wide for source in (old, new))
    if before == after:
        summary, fix = Message(t"{after} now returns a constant"), Message("Make it call the model again.")
    else:
        summary = Message(t"the assertions now grade {after} instead of a model's answer")
        fix = Message(
            t"Restore {before}." if before and is_suite_wide else t"Remove {after}, so that the model answers."
        )
    return SuiteChange(
        new.location if new else head.analysis.case.location,
        summary,
        None if is_suite_wide else head.analysis.case,
        kind=kind,
        suite_path=head.analysis.suite.path,
        before=before,
        after=after,
        fix=fix,
        base=None if is_suite_wide else base.analysis,
        head=None if is_suite_wide else head.analysis,
    )


def compare_inputs(base: CaseRequirements, head: CaseRequirements) -> list[SuiteChange]:
    old, new = base.semantics.get_settings(), head.semantics.get_settings()
    if base.variables != head.variables:
        old, new = old | base.semantics.get_inputs(), new | head.semantics.get_inputs()
    if old == new:
        return []
    names = [name for name in old | new if old.get(name) != new.get(name)]
    before, after = ("\n".join([f"{name}: {side[name]}" for name in names if name in side]) for side in (old, new))
    rewrite = _create_rewrite(head, head.analysis.case.location)
    return [replace(rewrite, before=before or None, after=after or None, is_prose=True)]


def compare_prompts(base: CaseRequirements, head: CaseRequirements) -> Iterator[SuiteChange]:
    """Yield a change for a prompt that has come to contain the text that one of the case's assertions expects."""
    old_texts = [text for _, text in base.semantics.list_prompt_templates()]
    edited = [(path, text) for path, text in head.semantics.list_prompt_templates() if text not in old_texts]
    for assertion in head.analysis.case.own_assertions if edited else ():
        predicate = assertion.predicate
        if not isinstance(predicate, TextMatch) or assertion.is_negated:
            continue
        for expected in predicate.texts if len(predicate.texts) == 1 else ():
            if not expected or len(expected) < _MIN_EXPECTED_TEXT_LENGTH:
                continue
            fold = str.lower if predicate.ignores_case else str
            for path, text in edited:
                if fold(expected) in fold(text) and not any(fold(expected) in fold(old) for old in old_texts):
                    source = head.analysis.suite.dependencies.sources.get(path)
                    before, found, _ = fold(source.text if source else text).partition(fold(expected))
                    line = before.count("\n") + 1 if found else 1  # the source may wrap or escape the text
                    yield replace(_create_rewrite(head, Location.at(path, line)), after=expected, remark=_PROMPT_REMARK)
                    return


def _create_rewrite(head: CaseRequirements, location: Location) -> SuiteChange:
    case, suite_path = head.analysis.case, head.analysis.suite.path
    return SuiteChange(location, Message("its input was edited"), case, kind="rewritten", suite_path=suite_path)

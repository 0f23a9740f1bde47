"""Readable texts that are likely to satisfy literals about one string. The caller evaluates them."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice, permutations

from goesred.languages.budget import StepBudget
from goesred.model.analysis import WRONG_OUTPUT
from goesred.model.formulas import BoundAtom, JsonAtom, TextAtom
from goesred.model.stock_answers import FILLER_TEXT
from goesred.verdict.solver.evaluation import load_schema
from goesred.verdict.solver.literals import Literal
from goesred.verdict.solver.patterns import get_surface_pattern
lazy from goesred.languages.json_schema.instances import iterate_instances
lazy from goesred.languages.regex.samples import create_sample, iterate_variants, list_alternatives

_MAX_TEXT_LENGTH = 20_000
_MAX_VARIANTS = 40
_FILLER_WORDS = FILLER_TEXT.split()
_POSITIONS = {"starts-with": 0, "ends-with": 2}


def iterate_candidates(literals: Sequence[Literal], budget: StepBudget) -> Iterator[str]:
    text_atoms: list[TextAtom] = []
    json_atoms: list[JsonAtom] = []
    references: list[str] = []
    forbidden_regexes: list[TextAtom] = []
    for atom, is_true in literals:
        if not is_true:
            if type(atom) is TextAtom and atom.operator == "regex":
                forbidden_regexes.append(atom)
        elif type(atom) is TextAtom:
            text_atoms.append(atom)
        elif type(atom) is JsonAtom:
            json_atoms.append(atom)
        elif type(atom) is BoundAtom and atom.measure.operator == "edit-distance":
            references.append(atom.measure.operands[1])
    texts = _iterate_texts(text_atoms, forbidden_regexes)
    if json_atoms:
        forbidden = [atom for atom, is_true in literals if not is_true and isinstance(atom, JsonAtom)]
        embedded_text = next(texts) if text_atoms else ""
        for text in _iterate_json_texts(json_atoms, forbidden, embedded_text, budget):
            yield from (text, f"{embedded_text or 'Here it is:'} {text}")
        return
    for text in (*references, *islice(texts, 1)) if references else texts:
        yield pad_text(text, literals)


def pad_text(text: str, literals: Sequence[Literal]) -> str:
    """Append filler to `text` until it exceeds each limit that `literals` require it to exceed."""
    for atom, is_true in literals:
        if is_true or type(atom) is not BoundAtom or atom.limit > _MAX_TEXT_LENGTH:
            continue
        minimum = int(atom.limit) + 1
        filler = f" {FILLER_TEXT}" * (minimum // len(FILLER_TEXT) + 1)
        if atom.measure.operator == "word-count":
            text = " ".join([text, *islice(cycle(_FILLER_WORDS), max(0, minimum - len(text.split())))])
        elif atom.measure.operator == "length" and len(text) < minimum:
            text = (text + filler)[: minimum - 1] + "."
        elif atom.measure.operator == "edit-distance" and text == atom.measure.operands[1]:
            text += filler[: minimum - 1] + "."
    return text


def _iterate_texts(atoms: list[TextAtom], forbidden_regexes: list[TextAtom]) -> Iterator[str]:
    """With `forbidden_regexes`, other matches of the required ones come before other cases and paddings of a text."""
    if not atoms:
        yield from (WRONG_OUTPUT, "No", "x", "0", "")
        return
    if len(atoms) > 1:
        atoms.sort(key=lambda atom: 0 if atom.text.startswith("^") else _POSITIONS.get(atom.operator, 1))
    patterns = [get_surface_pattern(atom) if atom.operator.startswith("regex") else None for atom in atoms]
    # A regex usually widens by an alternative that the forbidden one lacks.
    avoided = {*list_alternatives(get_surface_pattern(atom)) for atom in forbidden_regexes}
    parts = [atoms[index].text if node is None else create_sample(node, avoided) for index, node in enumerate(patterns)]
    text = _join_parts(parts)
    yield text
    spellings = [text.lower(), text.upper(), f"{text} or maybe not", f"Not {text}", f" {text}"]
    spellings += [", ".join(parts), " ".join(reversed(parts))] if len(parts) > 1 else []
    variants = (
        _join_parts([*parts[:index], variant, *parts[index + 1 :]])
        for index, node in enumerate(patterns)
        if node is not None
        for variant in islice(iterate_variants(node), _MAX_VARIANTS)
    )
    yield from chain(variants, spellings) if forbidden_regexes else chain(spellings, variants)


def _join_parts(parts: list[str]) -> str:
    """Join `parts`, without those that another contains."""
    if len(parts) == 1:
        return parts[0]
    kept = dict.fromkeys(parts)
    for part, other in permutations(kept, 2):
        if part in other:
            kept.pop(part, None)
    return " ".join(kept)


def _iterate_json_texts(
    required: list[JsonAtom], forbidden: list[JsonAtom], embedded_text: str, budget: StepBudget
) -> Iterator[str]:
    schema = load_schema(max((atom.schema for atom in required), key=len))
    others = [other for atom in forbidden if (other := load_schema(atom.schema))]
    for other in (others or [{}]) if schema is not None else ():
        for instance in iterate_instances(schema or {}, other, budget):
            yield json.dumps(instance, ensure_ascii=False)
            yield json.dumps(instance, ensure_ascii=False, separators=(",", ":"))
            if embedded_text and isinstance(instance, dict):
                yield json.dumps(instance | {"note": embedded_text}, ensure_ascii=False)

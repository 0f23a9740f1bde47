"""What the arguments of a deepeval metric mean."""

import ast

from msgspec import Struct
from msgspec.structs import replace

from goesred.frameworks.python.abstract.trace import UNPACKED
from goesred.frameworks.python.abstract.values import (
    Class,
    Constant,
    Function,
    Value,
    get_number,
    get_text,
)
from goesred.frameworks.python.libraries.deepeval_metrics import Metric
from goesred.frameworks.python.syntax import get_definition_location, walk_statements
from goesred.frameworks.python.versions import Features
from goesred.location import Location

MIRRORED_METRICS = {"HallucinationMetric", "BiasMetric", "ToxicityMetric", "MisuseMetric"}
_METRIC_STEMS = """
    AgentLoopDetection AnswerRelevancy ArgumentCorrectness AudioGlitch Bias ContextualPrecision ContextualRecall
    ContextualRelevancy ConversationCompleteness ConversationalDAG DAG ExactMatch Faithfulness GoalAccuracy
    Hallucination ImageCoherence ImageEditing ImageHelpfulness ImageReference JsonCorrectness KnowledgeRetention
    MCPTaskCompletion MCPUse Misuse MultiTurnMCPUse NonAdvice PIILeakage PatternMatch PlanAdherence PlanQuality
    PromptAlignment RoleAdherence RoleViolation StepEfficiency Summarization TaskCompletion TextToImage
    ToolCorrectness ToolPermission ToolUse TopicAdherence Toxicity TranscriptionAccuracy TurnContextualPrecision
    TurnContextualRecall TurnContextualRelevancy TurnFaithfulness TurnRelevancy
"""
# By class name. Each of these scores from 0 to 1.
DEFAULT_THRESHOLDS = dict.fromkeys(
    ("GEval", "ConversationalGEval", *(f"{stem}Metric" for stem in _METRIC_STEMS.split())), 0.5
)
DEFAULT_THRESHOLDS |= dict.fromkeys(("ExactMatchMetric", "PatternMatchMetric", "ToolPermissionMetric"), 1)


class Minimum(Struct, frozen=True):
    """The lowest passing score, on the scale of 4.2.0 and later."""

    score: float
    location: Location | None  # of the argument that decides it; None for a default
    is_from_strict_mode: bool = False


def is_built_in(metric: Metric) -> bool:
    return metric.cls is None and metric.is_exact and metric.name in DEFAULT_THRESHOLDS


def is_mirrored(metric: Metric, features: Features) -> bool | None:
    """Return whether a lower score is better; None if that depends on the version."""
    if metric.name not in MIRRORED_METRICS:
        return False
    return None if features.has_mirrored_scores is None else not features.has_mirrored_scores


def mirror_score(score: float) -> float:
    return round(1 - score, 12)  # so that 1 - 0.7 equals 0.3


def get_flag(value: Value | None, default: bool = False) -> bool | None:
    return default if value is None else bool(value.value) if isinstance(value, Constant) else None


def is_record_only(metric: Metric, features: Features) -> bool:
    threshold = metric.fields.get("threshold")
    has_no_threshold = (
        isinstance(threshold, Constant) and threshold.value is None and "strict_mode" not in metric.fields
    )
    is_flaky = get_flag(metric.fields.get("flaky"))
    return bool(features.has_flaky and is_built_in(metric) and (is_flaky or has_no_threshold))


def find_minimum(metric: Metric, features: Features) -> Minimum | None:
    """Return None if the minimum is unknown."""
    fields = metric.fields
    # A positional argument may be the threshold or `strict_mode`.
    positions = {key for key in fields if isinstance(key, int)} - ({0} if get_text(fields.get(0)) else set())
    if not is_built_in(metric) or UNPACKED in fields or (positions and "threshold" not in fields) or 2 in positions:
        return None
    strict_mode = fields.get("strict_mode")
    is_strict = get_flag(strict_mode, metric.name == "JsonCorrectnessMetric")
    if is_strict:
        return Minimum(float(metric.name != "RoleViolationMetric"), getattr(strict_mode, "location", None), True)
    threshold = fields.get("threshold", Constant(DEFAULT_THRESHOLDS[metric.name]))
    score, is_maximum = get_number(threshold), is_mirrored(metric, features)
    if is_strict is None or score is None or is_maximum is None or not isinstance(threshold, Constant):
        return None
    return Minimum(mirror_score(score) if is_maximum else score, threshold.location)


def find_constant_success(cls: Class) -> Location | None:
    """Return the location of `is_successful` if it only returns True, and nothing in `cls` can raise on a score."""
    method = cls.find_member("is_successful")
    if not isinstance(method, Function) or isinstance(method.node, ast.Lambda) or method.decorators:
        return None
    statements = [
        item for item in method.node.body if not (isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant))
    ]
    match statements:
        case [ast.Return(ast.Constant(value=True))]:
            location = replace(get_definition_location(method.scope.file.path, method.node), line=statements[0].lineno)
            return None if any(map(_can_raise, cls.ancestors)) else location
    return None


def _can_raise(cls: Class) -> bool:
    has_raise = any(isinstance(node, ast.Raise) and node.exc for node in walk_statements(cls.node))
    return has_raise or cls.scope.file.summarize(cls.node).has_assertion

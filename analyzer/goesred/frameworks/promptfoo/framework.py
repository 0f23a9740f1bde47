"""promptfoo's implementation of `Framework`."""

from goesred.frameworks.promptfoo import discovery, runs
from goesred.frameworks.promptfoo.case_analysis import analyze_cases
from goesred.frameworks.promptfoo.load import load_suite
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.model.framework import Framework


class PromptfooFramework(Framework[PromptfooSuite]):
    name = runs.NAME
    programs: tuple[str, ...] = ("promptfoo",)
    command_keywords: tuple[str, ...] = ()
    runs_identify_suites = True
    parse_run = staticmethod(runs.parse_run)
    has_default_name = staticmethod(discovery.has_default_name)
    select_candidates = staticmethod(discovery.select_candidates)
    may_be_suite = staticmethod(discovery.may_be_config)
    is_suite = staticmethod(discovery.is_config)
    load_suite = staticmethod(load_suite)
    analyze_cases = staticmethod(analyze_cases)

    def supports_path(self, path: str) -> bool:
        return True  # `-c` accepts any name

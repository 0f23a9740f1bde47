"""The supported frameworks."""

from typing import Any

from goesred.frameworks.promptfoo.framework import PromptfooFramework
from goesred.frameworks.python.framework import PythonFramework
from goesred.model.framework import Framework

# The first that supports a path gets it. promptfoo supports every path, so it is last.
FRAMEWORKS: tuple[Framework[Any], ...] = (PythonFramework(), PromptfooFramework())

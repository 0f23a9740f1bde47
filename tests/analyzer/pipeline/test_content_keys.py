import shutil
import subprocess
import sys

import pytest

from tests.support.tools import ROOT

SCRIPT = """
import sys
from pathlib import Path
from goesred.pipeline.review import review_trees
from goesred.policy.document import Policy
from goesred.repository.checkout import Checkout

report = review_trees(Checkout(Path(sys.argv[1])).read_working_tree(), Policy(), fixes=True)
print(*(key for finding in report.findings for key in finding.content_keys))
"""


@pytest.mark.parametrize("example", ["green", "deepeval", "langsmith", "braintrust"])
def test_what_an_acceptance_covers_is_the_same_in_every_process(example, tmp_path):
    directory = shutil.copytree(ROOT / "examples" / example, tmp_path / example)
    first, second = (subprocess.check_output([sys.executable, "-c", SCRIPT, directory]).split() for _ in range(2))
    assert first and first == second

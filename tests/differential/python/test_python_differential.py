import pytest

from tests.differential.python.run import ENVIRONMENT, compare_script, compare_suite
from tests.differential.python.scripts import SCRIPTS

pytestmark = pytest.mark.skipif(not ENVIRONMENT.is_dir(), reason="needs scripts/install-python-evals")


@pytest.mark.parametrize("is_before_mirroring", [False, True])
def test_verdicts_agree_with_the_libraries(tmp_path, is_before_mirroring):
    mismatches, counts = compare_suite(0, 80, tmp_path, is_before_mirroring=is_before_mirroring)
    assert not mismatches, "\n".join(mismatches)
    assert counts["cannot-fail", False] >= 15 and counts["can-fail", True] >= 15, counts


@pytest.mark.parametrize(("source", "command"), SCRIPTS[2:6], ids=range(2, 6))
def test_a_script_is_gated_if_a_bad_answer_changes_its_exit_code(tmp_path, source, command):
    assert compare_script(source, command, tmp_path) in (("gated", True), ("open", False))

"""What Python support costs: GitHub requests for a repository without evals, and CPU time for a growing suite.

python -m benchmarks.python_suites
"""

import gc
import tracemalloc
from time import process_time

from benchmarks.service import measure_review, start_warm_server
from benchmarks.timing import print_table
from tests.support.pull_files import BASE_FILES
from tests.support.python_suites import build_repository, build_test, build_workflow
from tests.support.suites import review_files

ASSERT_TEST = "assert_test(case, [FaithfulnessMetric(0.7), BiasMetric(0.9)])"


def build_unit_test(number):
    return f"def test_{number}():\n    assert {number} >= 0\n"


def list_request_rows():
    files = {f"tests/{number // 100}/test_{number}.py": build_unit_test(number) for number in range(5000)}
    files |= {"scripts/release.py": "print()\n", **build_workflow("pytest", "python scripts/release.py")}
    with start_warm_server() as bot:
        repository = bot.github.install_app("python").create_repository("shop", BASE_FILES | files)
        for label, change, target in [
            ("Cold, a module changed", {"shop.py": "PRICE = 1\n"}, 60),
            ("Warm, no Python changed", {"README.md": "A bigger shop.\n"}, 7),
            ("Warm, a module changed", {"shop.py": "PRICE = 2\n"}, 7),
            ("Warm, a unit test changed", {"tests/0/test_0.py": build_unit_test(9999)}, 7),
        ]:
            _, requests = measure_review(bot, repository, change, "success")
            yield label, len(requests), target


def build_tests(count):
    return build_repository(
        *(build_test(ASSERT_TEST, f"test_{index}", question=f"'{index}'") for index in range(count))
    )


def build_rows(count):
    mark = f"@pytest.mark.parametrize('question', {list(map(str, range(count)))})\n"
    return build_repository(
        "SEEN = []\n", mark, build_test(f"SEEN.append(reply)\n{ASSERT_TEST}", "test_all", "question", "question")
    )


def measure_change(base):
    """Return the CPU seconds and peak bytes of a review in which every test has a threshold lowered."""
    head = {path: text.replace("0.7", "0.6") for path, text in base.items()}
    start = process_time()
    review_files(head, base)
    seconds = process_time() - start
    tracemalloc.start()
    review_files(head, base)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak_bytes


def list_growth_rows():
    gc.disable()  # as the CLI and the analysis processes do
    measure_change(build_tests(1))  # for the imports
    for label, build_files in (("Tests", build_tests), ("`parametrize` rows", build_rows)):
        small, large = (measure_change(build_files(count)) for count in (300, 3000))
        costs = (f"{seconds:.2f} s, {peak_bytes / 2**20:.0f} MB" for seconds, peak_bytes in (small, large))
        yield label, *costs, f"{large[0] / small[0]:.1f}x time, {large[1] / small[1]:.1f}x memory"


if __name__ == "__main__":
    print_table([("5,000 unrelated `test_*.py` files", "Requests", "Target"), *list_request_rows()])
    print_table([("Every threshold lowered", "300", "3,000", "Growth"), *list_growth_rows()])

from tests.differential.gates import compare_gates
from tests.support.tools import require_program


def test_gates_agree_with_bash_make_and_npm():
    for name in ("bash", "make", "npm"):
        require_program(name)
    counts, mismatches = compare_gates(range(150))
    assert not mismatches, "\n".join(mismatches)
    assert min(counts["gated", "gated"], counts["open", "open"]) >= 25, counts
    assert sum(count for (traced, _), count in counts.items() if traced == "unknown") <= 0.15 * counts.total(), counts

"""The toy family in the C suite."""

from families.toy.registration import HERE, TOYS
from support.c import STRICT, make, totals


def test_the_c_suite(out):
    results = sum(toy.results for toy in TOYS.values())
    for wrong in (0, 1):
        source = out / f"wrong{wrong}.c"
        source.write_text(f'#define WRONG {wrong}\n#include "{HERE}/backend.c"\n')
        done = make(out / "c", "check", f"BACKEND={source}", f"CFLAGS={STRICT}", status=2 * wrong)
        assert totals(done.stdout) == (3 - 3 * wrong, 3 * wrong, 0, 0, results, 3 * wrong, 0)
    assert "y = 0x3c00" in done.stdout

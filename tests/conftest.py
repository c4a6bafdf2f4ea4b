import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# The tests start thousands of interpreters, pytest among them. They need no threads for BLAS, and
# should not compile fpconform anew each time.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
for name in ("PYTEST_ADDOPTS", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    """CI installs every tool, so a skip there means that something went untested."""
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report

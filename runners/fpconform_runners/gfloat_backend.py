"""gfloat's array functions, for the OCP and P3109 formats, and its block scale."""

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.call import calling
from fpconform_runners.libraries.gfloat import call_for

with needs_extra("gfloat"):
    import gfloat  # noqa: F401

backend = Runner(
    calling(call_for),
    profile=["gfloat", "gfloat-sat"],
    baseline=baseline_path("gfloat"),
    tools=versions("gfloat", "numpy"),
)

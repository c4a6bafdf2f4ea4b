"""torchao's MX and NVFP4 functions, in eager mode on the CPU."""

import logging

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.call import calling
from fpconform_runners.libraries.torchao import call_for

# On import it warns of each GPU extension that it cannot load, once in every worker.
logging.disable(logging.WARNING)
try:
    with needs_extra("torchao"):
        import torch

        import fpconform_runners.libraries.standalone.torchao  # noqa: F401
finally:
    logging.disable(logging.NOTSET)

torch.set_num_threads(1)  # -j decides how many cores are used.

backend = Runner(
    calling(call_for),
    profile="torchao",
    baseline=baseline_path("torchao"),
    tools=versions("torchao", "torch"),
)

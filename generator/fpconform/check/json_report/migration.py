"""Opens the reports of releases 0.1.0 and 0.2.0, which lack some of today's members."""

from dataclasses import replace

from fpconform.catalog.definitions import Definitions
from fpconform.check.failure import Failure, Needs
from fpconform.check.results import Result, RunRecord, Status
from fpconform.model.cases import Case
from fpconform.model.formats import Format, Specials, is_built_in
from fpconform.model.profiles.profile import OCP

UNRECORDED_RUN = RunRecord(version="", command="", started="")
"""The `run` of a 0.1.0 report, which has none."""

# How those releases worded what is now data.
_TOO_FEW_SEEDS = "its table has too few seeds to show whether they are read"
_NEEDS = {"position-dependent": Needs.POSITION, "the answer never differs": Needs.SEEDS}


def migrated(result: Result, *, is_first_release: bool) -> Result:
    is_known_error = result.status is Status.KNOWN and not result.wrong
    if is_first_release and (result.status is Status.ERROR or is_known_error):
        result = replace(result, error=result.reason or "an error")
    return replace(
        result,
        counts_calls=bool(result.src2),
        too_few_seeds=result.reason == _TOO_FEW_SEEDS,
        failures=tuple(map(_with_needs, result.failures)),
    )


def _with_needs(failure: Failure) -> Failure:
    found = (needs for start, needs in _NEEDS.items() if (failure.cause or "").startswith(start))
    return replace(failure, needs=next(found, failure.needs))


def guess_case(result: Result) -> tuple[Case, list[str]]:
    """The case with stand-ins for the format or profile that a 0.1.0 report only names.

    A format's stand-in has 8 bits and no NaN, and a profile's is `ocp`. Their names come second.
    """
    formats = [Format(name, 4, 3, 7, Specials.NONE) for name in (result.src, result.dst)]
    own_formats = [kind for kind in formats if not is_built_in(kind.name)]
    guessed = Definitions.of(own_formats, [replace(OCP, name=result.profile)])
    return guessed.case(result), [*guessed.formats, *guessed.profiles]

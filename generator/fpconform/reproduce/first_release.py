"""Reports of the first release, which only name a user's own format or profile."""

from dataclasses import replace

from fpconform.catalog.definitions import Definitions
from fpconform.check.results import Result
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case
from fpconform.model.formats import Format, Specials, is_built_in
from fpconform.model.profiles.profile import OCP
from fpconform.reproduce.calls import depends_on_position


def guess_case(result: Result) -> tuple[Case, str]:
    """The case with stand-ins for what the report only names, and a note that says so.

    A format's stand-in has 8 bits and no NaN. A profile's is `ocp`.
    """
    formats = [Format(name, 4, 3, 7, Specials.NONE) for name in (result.src, result.dst)]
    own_formats = [each for each in formats if not is_built_in(each.name)]
    guessed = Definitions.of(own_formats, [replace(OCP, name=result.profile)])
    case = guessed.case(result.names)
    named = " and ".join(map(repr, [*guessed.formats, *guessed.profiles]))
    if depends_on_position(result):
        raise InputError(
            "cannot reproduce it: it depends on its place in a call, and the calls depend on "
            f"{named}, which the report only names; run `fpconform check` again"
        )
    return case, f"The report only names {named}, so the case's switches are a guess."

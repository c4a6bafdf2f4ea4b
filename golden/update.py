"""Rewrites golden/ from the model, so that any change to an answer shows in review."""

from collections.abc import Iterator
from pathlib import Path

from fpconform.catalog.registry import build_table, find_case
from fpconform.catalog.selection import Selection
from fpconform.harness.answers import Match
from fpconform.model.decimals import decimal
from fpconform.model.formats import NARROW, WIDE, Format
from fpconform.model.profiles.profile import MLIR, OCP
from fpconform.model.steps import step_table

HERE = Path(__file__).parent
STEP_PROFILES = ("ocp", "ocp-sat")


def codes(narrow: Format) -> Iterator[str]:
    yield "code,value"
    yield from (f"{narrow.hex(code)},{decimal(narrow, code)}" for code in range(1 << narrow.bits))


def steps(source: Format, target: Format, profile: str) -> Iterator[str]:
    table = step_table(find_case("truncf", source.name, target.name, profile).conversion)
    yield "first,last,expected,match"
    columns = (table.first, table.last, table.answer.bits, table.answer.match)
    for first, last, bits, match in zip(*(column.tolist() for column in columns), strict=True):
        kind = Match(match).name.lower()
        yield f"{source.hex(first)},{source.hex(last)},{target.hex(bits)},{kind}"


def digests() -> Iterator[str]:
    yield "id,rows,sha256"
    for selected in dict.fromkeys(Selection().cases([OCP]) + Selection().cases([MLIR])):
        table = build_table(*selected)
        yield f"{table.case.id},{table.rows},{table.digest}"


def contents() -> dict[str, str]:
    files = {f"codes/{narrow.name}.csv": codes(narrow) for narrow in NARROW}
    files |= {
        f"steps/{source.name}-{target.name}-{profile}.csv": steps(source, target, profile)
        for source in WIDE
        for target in NARROW
        for profile in STEP_PROFILES
    }
    files["digests.csv"] = digests()
    return {name: "\n".join(lines) + "\n" for name, lines in files.items()}


if __name__ == "__main__":
    for stale in [*HERE.glob("codes/*.csv"), *HERE.glob("steps/*.csv")]:
        stale.unlink()
    for name, text in contents().items():
        (HERE / name).parent.mkdir(exist_ok=True)
        (HERE / name).write_text(text, encoding="utf-8", newline="\n")

"""Says of an accumulator only what all the units that fit agree on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from fpconform.families import Accumulator
from fpconform.families.dot.accumulate.profiles import UNITS
from fpconform.families.dot.accumulate.switches import EXACT, UNDECLARED, UnitSwitches
from fpconform.families.dot.probing.fitting import DENSE_SUMS, fitting_units
from fpconform.families.dot.probing.measuring import measure
from fpconform.families.dot.probing.product import Product
from fpconform.families.dot.probing.units import Unit
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case
from fpconform.model.formats import F16, F32, Format
from fpconform.model.policy.declaration import setting
from fpconform.model.rounding import DETERMINISTIC

_ALL_OF_K = "all"
_MEMBERS = ("fraction_bits", "exponent", "alignment", "result_bits", "rounding")
"""Each is the switch `dot_NAME`."""

_NO_MODEL = (
    "the answers fit no model of equal steps along K that cut each term, add exactly and round"
)


def identify(case: Case, call: Callable[[Operands], Bits]) -> Accumulator:
    product = Product(case, call)
    operation = f"{case.operation.name} {case.source.name} -> {case.target.name}"
    measures, probes = measure(product)
    units = fitting_units(product, measures, probes)
    if not units:
        return Accumulator(
            operation=operation, confirmed=False, summary=_NO_MODEL, measured=measures._asdict()
        )

    unit = units[0]
    values = {member: _values(units, member) for member in _MEMBERS}
    told = {member: found[0] for member, found in values.items() if len(found) == 1}
    untold = {member: found for member, found in values.items() if len(found) > 1}
    if told.get("fraction_bits") == EXACT:  # Terms that are never cut need neither switch.
        del told["exponent"], told["alignment"]
    fraction_bits = told.get("fraction_bits")
    if unit.group == 1 and fraction_bits == EXACT:
        fraction_bits = told.get("result_bits")  # Every addition rounds, as in a plain loop.
    # An f32 shows all of a step's result. If that is never rounded, its width decides nothing.
    never_rounds = case.target == F32 and len(values["rounding"]) == len(DETERMINISTIC)
    never_rounds &= set(untold) <= {"result_bits", "rounding"}
    switches = _switches(units, told, is_whole=not untold or never_rounds)
    into_f16: dict[str, int | str] = {  # Tensor cores add such a result up in f16 itself.
        "dot_fraction_bits": UNDECLARED,
        "accumulator_bits": min(switches["accumulator_bits"], F16.mantissa_bits + 1),
    }
    return Accumulator(
        fraction_bits=fraction_bits,
        result_bits=told.get("result_bits"),
        group=unit.group or _ALL_OF_K,
        rounding=told.get("rounding"),
        promotion=unit.promotion,
        operation=operation,
        confirmed=True,
        summary=_summary(unit, told, product.reach),
        untold=untold,
        equals=() if untold else tuple(_profiles_of(unit, case.source)),
        switches=switches,
        overrides={F16.name: into_f16},
    )


def _values(units: Sequence[Unit], member: str) -> list[Any]:
    values = {setting(getattr(unit.step, f"dot_{member}")) for unit in units}
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def _profiles_of(unit: Unit, source: Format) -> Iterator[str]:
    for profile in UNITS:
        declared = profile.policy_for(F32, source).of(UnitSwitches)
        step = replace(unit.step, dot_group=declared.dot_group, dot_zero=declared.dot_zero)
        if unit.group == declared.dot_group and step == declared:
            yield profile.name


def _switches(units: Sequence[Unit], told: dict[str, Any], *, is_whole: bool) -> dict[str, Any]:
    switches = {"dot_group": units[0].group} if units[0].group else {}
    switches |= {f"dot_{member}": value for member, value in told.items()}
    if not is_whole:  # With dot_fraction_bits, a profile would demand the untold defaults.
        switches.pop("dot_fraction_bits", None)
    kept = (bits for member in ("fraction_bits", "result_bits") for bits in _values(units, member))
    return {**switches, "accumulator_bits": min(bits for bits in kept if bits != EXACT) + 1}


def _summary(unit: Unit, told: dict[str, Any], reach: int) -> str:
    parts = [f"groups of {unit.group}" if unit.group else "all of K in one group"]
    if told.get("fraction_bits") == EXACT:
        parts.append(f"terms are not cut, as far as {reach} bits show")
    elif "fraction_bits" in told:
        parts.append(f"terms keep {told['fraction_bits']} fraction bits")
    if "result_bits" in told:
        parts.append(f"results keep {told['result_bits']} fraction bits")
    if "rounding" in told:
        parts.append(f"rounding {told['rounding']}")
    parts.append(f"promotion to f32 every {unit.promotion}" if unit.promotion else "no promotion")
    return f"{'; '.join(parts)}. Its model gave every probe's answer and {DENSE_SUMS:,} fresh sums"

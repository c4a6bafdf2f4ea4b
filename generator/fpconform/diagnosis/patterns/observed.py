"""What went into some results of a table, and where those results lie."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from fpconform.harness.arrays import Bits, Rows
from fpconform.model.cases import Case
from fpconform.model.decimals import floats
from fpconform.model.exact import decode
from fpconform.model.formats import FLAGS
from fpconform.model.layout import Values
from fpconform.vectors.table import Table


def numbers(values: Values) -> Bits:
    """The codes' values as f64."""
    return floats(decode(values.format, values.codes))


@lru_cache(maxsize=1)
def _inputs(table: Table) -> dict[str, Values]:
    case = table.case
    calls = [case.operation.inputs_of_results(case, call.operands) for call in table.calls]
    return {
        name: Values(kind, np.concatenate([call[name].codes for call in calls]))
        for name, (kind, _) in calls[0].items()
    }


def _part_numbers(table: Table, places: Rows) -> Rows:
    ends = [part.places.stop for call in table.calls for part in call.parts]
    return np.searchsorted(ends, places // table.case.layout.elements, side="right")


def format_numbers(table: Table, places: Rows) -> Rows:
    """The places in the layout's `formats` of these results."""
    layout = table.case.layout
    return layout.format_number(places % layout.elements, _part_numbers(table, places))


@dataclass(frozen=True, eq=False)
class Observed:
    table: Table

    places: Rows
    """The results, as places among all the table's."""

    @property
    def case(self) -> Case:
        return self.table.case

    @cached_property
    def inputs(self) -> dict[str, Values]:
        """The inputs of each result. Empty for a matrix product, where a result has many."""
        return {
            name: Values(kind, codes[self.places])
            for name, (kind, codes) in _inputs(self.table).items()
        }

    @cached_property
    def answers(self) -> Values:
        """The right answers, which must share a format. For flags, the values that raise them."""
        case, layout = self.case, self.case.layout
        pair = case.operation.with_flags()
        if layout.result_format == FLAGS and pair:
            valued = replace(case, operation=pair[0])
            if valued.layout.elements == layout.elements == layout.wave == 1:
                rows = {name: codes[self.places] for name, codes in self.table.operands.items()}
                return Values(valued.layout.result_format, valued.evaluate(rows).bits)
        kind = layout.formats[format_numbers(self.table, self.places[:1])[0]]
        return Values(kind, self.table.answer.bits.ravel()[self.places].astype(kind.dtype))

    @cached_property
    def calls(self) -> Rows:
        """The number of each result's call."""
        return _part_numbers(self.table, self.places) // len(self.case.layout.calls.results)

    @cached_property
    def positions(self) -> dict[str, Rows]:
        """The results' places along each axis, by the axis's name."""
        layout = self.case.layout
        if not layout.matrices:
            rows, elements = np.divmod(self.places, layout.elements)
            first_element = 1 if layout.leading_scale else 0
            return {"element": elements - first_element, "lane": rows % layout.wave}
        parts = [part for call in self.table.calls for part in call.parts]
        extents = np.array([(part.places.start, part.layout.elements) for part in parts])
        starts, widths = extents[_part_numbers(self.table, self.places)].T
        rows, columns = np.divmod(self.places - starts, widths)
        return {"row": rows, "column": columns}

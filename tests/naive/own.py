"""A vendor's instruction from its TOML table, one lane at a time, right or with a planted fault.

Registers are Python integers. It imports nothing of fpconform.
"""

from functools import cache, reduce
from operator import xor

import numpy as np

import naive
from naive import E8M0, F32, FORMATS, NAN, UNSPECIFIED, chip
from naive.registers import accumulated


def field(register, width, place):
    return register >> width * place & (1 << width) - 1


def registers(words):
    rows = np.asarray(words).reshape(len(words), -1).tolist()
    return [sum(word << 32 * place for place, word in enumerate(row)) for row in rows]


@cache
def convert(src, dst, rounding, code, scale, scale_format):
    if scale is None:
        return naive.answer("convert", src, dst, code, "ocp", rounding)
    op = "scaling_extf" if src.width <= 8 else "scaling_truncf"
    return naive.answer(op, src, dst, code, "ocp", rounding, scale, scale_format)


class Unit:
    def __init__(self, table, case, fault=None):
        self.table, self.fault, self.rounding = table, fault, case.rounding
        self.src, self.dst = FORMATS[case.src], FORMATS[case.dst]
        self.count = table["elements"]
        self.src_width = table.get("src_width", self.src.width)
        self.dst_width = table.get("dst_width", self.dst.width)
        self.sizes, self.chosen, index = {}, {}, case.index
        for name in ("source", "scale", "destination"):
            self.sizes[name] = table.get("index", {}).get(name, 1)
            index, place = divmod(index, self.sizes[name])
            if fault == f"{name} index ignored":
                place = 0
            if fault == f"{name} indices 1 and 2 swapped":
                place = {1: 2, 2: 1}.get(place, place)
            self.chosen[name] = place

    def scale(self, register, element):
        """The code and its format."""
        kind = self.table.get("scale")
        if kind is None:
            return None, None
        if kind == "f32":
            return register, F32
        if kind == "e8m0":
            place = self.chosen["scale"] + (self.fault == "a scale byte for each element") * element
            code = field(register, 8, place % 4)
            if self.fault == "whole scale word":
                code = min(register >> 8 * place, 255)
        else:
            code = register >> 23 & 255
            if self.fault == "scale rounded":
                code = min(code + (register >> 22 & 1), 255)
        if self.fault == "scale 0 as 1":
            code = max(code, 1)
        if self.fault == "scale 255 as 254":
            code = min(code, 254)
        return code, E8M0

    def element(self, x, scale, place):
        read = self.count - 1 - place if self.table.get("reverse") else place
        if self.fault == "neighbours swapped":
            read ^= 1
        if self.fault == "first element everywhere":
            read = 0
        start = self.chosen["source"] * (1 if self.fault == "index counts elements" else self.count)
        width = self.src.width if self.fault == "source packed tightly" else self.src_width
        code = field(x, width, start + read) % 2**self.src.width
        number = naive.decode(self.src, code)
        if self.table.get("relu") and number.negative and number.size is not NAN:
            code = 0
        if self.fault == "scale's sign used" and scale >> 31:
            code ^= self.src.sign
        rounding = self.rounding
        if self.fault == "last lane rounds ties away" and place == self.count - 1:
            rounding = "nearest_away"
        return convert(self.src, self.dst, rounding, code, *self.scale(scale, place))

    def lane(self, x, scale=0, old=0):
        """An answer of the naive model for each element of the destination."""
        answers = []
        for place in range(self.sizes["destination"] * self.count):
            before = field(old, self.dst_width, place)
            group, position = divmod(place, self.count)
            if group == self.chosen["destination"] or self.fault == "written everywhere":
                answer = self.element(x, scale, position)
                if self.fault == "ORed into old":
                    answer = self.code(answer) | before
                if self.fault == "ANDed into old":
                    answer = self.code(answer) & before
            elif self.fault == "old zeroed":
                answer = 0
            elif self.fault == "old from the selected group":
                answer = field(old, self.dst_width, self.chosen["destination"] * self.count)
            elif self.fault == "kept NaN made zero":
                answer = 0 if naive.decode(self.dst, before).size is NAN else before
            else:
                answer = before
            answers.append(answer)
        return answers

    def code(self, answer, seed=0):
        if isinstance(answer, frozenset):
            answer = sorted(answer, key=str)[seed >> 31]
        if answer is NAN:
            return self.dst.sign if self.dst.nan == "negative_zero" else self.dst.sign - 1
        return 0 if answer is UNSPECIFIED else answer

    def lanes(self, x, **operands):
        columns = {name: registers(words) for name, words in {"x": x, **operands}.items()}
        return [
            self.lane(**dict(zip(columns, row, strict=True)))
            for row in zip(*columns.values(), strict=True)
        ]

    def __call__(self, x, seed=None, **operands):
        words = []
        for row, answers in enumerate(self.lanes(x, **operands)):
            codes = [self.code(each, 0 if seed is None else int(seed[row])) for each in answers]
            if self.fault == "first element in the high bits":
                codes.reverse()
            register = sum(code << self.dst_width * place for place, code in enumerate(codes))
            count = -(-self.dst_width * len(codes) // 32)
            words.append([field(register, 32, place) for place in range(count)])
        return np.array(words, np.uint32)


class FlagsUnit(Unit):
    """The flags of a row, for a deterministic rounding and no real-valued scale."""

    def __init__(self, table, case, fault=None, switches=None):
        super().__init__(table, case, fault)
        self.switches = switches or {}

    def raised(self, code, scale, scale_format):
        number = naive.decode(self.src, code)
        if self.table.get("relu") and number.negative and number.size is not NAN:
            code = 0
        if convert(self.src, self.dst, self.rounding, code, scale, scale_format) is UNSPECIFIED:
            return None
        factor = None if scale is None else naive.decode(scale_format, scale)
        if factor and factor.size is NAN:
            return None
        if not factor or number.size is NAN:
            return chip.flags(self.src, self.dst, code, self.rounding, self.switches)
        number = chip.read(self.src, code, self.switches)
        scaled = naive.multiply(number, factor if self.src.width <= 8 else naive.reciprocal(factor))
        flags = chip.rounding_flags(self.dst, scaled, self.rounding, self.switches)
        return chip.and_subnormal(flags, self.src, [code], self.switches)

    def lane(self, x, scale=0, old=0):
        first = self.chosen["source"] * self.count
        places = {
            "last element's flags lost": range(first, first + self.count - 1),
            "only the first element's flags": [first],
            "unselected elements raise flags": range(self.sizes["source"] * self.count),
        }.get(self.fault, range(first, first + self.count))
        codes = [field(x, self.src_width, place) % 2**self.src.width for place in places]
        flags = [self.raised(code, *self.scale(scale, 0)) for code in codes]
        if self.fault == "last element has no invalid" and flags[-1]:
            flags[-1] &= ~chip.INVALID
        if self.fault == "flags XORed":
            return reduce(xor, filter(None, flags), 0)
        return accumulated(flags)

    def __call__(self, x, **operands):
        return np.array([flags or 0 for flags in self.lanes(x, **operands)], np.uint8)


def backend(table, fault=None):
    def answer(case, x, **operands):
        unit = FlagsUnit if case.op.endswith(".flags") else Unit
        return unit(table, case, fault)(x, **operands)

    return answer

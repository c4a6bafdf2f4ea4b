"""What went into a result of a tensor operation, for `explain` and for failures."""

from collections.abc import Iterator

from fpconform.families.blocks.tensors.operations import operation_of
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.model.formats import F32, Format


def explain_tensor(case: Case, operands: Operands) -> Iterator[tuple[str, str]]:
    yield "rule", case.operation.summary
    if not case.source.is_narrow:
        maxima = operation_of(case).of_blocks(case, operands)
        yield "maxima", ", ".join(decimal(case.source, code) for code in maxima.ravel().tolist())


def element_text(case: Case, operands: Operands, scales: Bits, row: int, column: int) -> str:
    """An element's input, its block, and the block's scale."""
    tiling = operation_of(case).tiling
    rows, columns = tiling.rows, tiling.columns
    block = (row // rows if rows else 0, column // columns if columns else 0)
    x = _code(case.source, operands["x"][row, column])
    scale = _code(case.scale_format, scales[block])
    return f"x = {x}, {block_text(case, operands, *block)}, scale {scale}"


def block_text(case: Case, operands: Operands, row: int, column: int) -> str:
    """The block at this place among the scales."""
    x = operands["x"]
    area = operation_of(case).tiling.area(x.shape, row, column)
    rows, columns = map(_slice_text, area)
    words = [f"block x[{rows}, {columns}]"]
    if not case.source.is_narrow:
        maximum = int((x[area] & case.source.magnitude_mask).max())
        words.append(f"maximum {decimal(case.source, maximum)}")
    if "tensor_scale" in operands:
        words.append(f"tensor scale {decimal(F32, int(operands['tensor_scale'][0, 0]))}")
    return ", ".join(words)


def _slice_text(span: slice) -> str:
    return str(span.start) if span.stop - span.start == 1 else f"{span.start}:{span.stop}"


def _code(kind: Format, bits: Bits) -> str:
    return f"{kind.hex(int(bits))} ({decimal(kind, int(bits))})"

"""Writes results files."""

import numpy as np

from fpconform.harness.words import pack
from fpconform.vectors.files import field_names


def save_columns(path, columns, prefix="0x"):
    if path.suffix == ".npz":
        np.savez_compressed(path, **columns)
        return path
    grids = {name: values.reshape(len(values), -1) for name, values in columns.items()}
    headings = [field for name, grid in grids.items() for field in field_names(name, grid.shape[1])]
    rows = np.hstack([grid.astype(np.uint64) for grid in grids.values()]).tolist()
    start, between, prefix = ("// ", " ", "") if path.suffix == ".hex" else ("", ",", prefix)
    lines = [between.join(f"{prefix}{value:02x}" for value in row) for row in rows]
    path.write_text("\n".join([start + between.join(headings), *lines, ""]))
    return path


def right_columns(table):
    bits, width = table.answer.bits, table.case.layout.packed_bits
    return {**table.columns, "result": pack(bits, width) if width else bits.copy()}

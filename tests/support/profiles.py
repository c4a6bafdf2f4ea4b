"""Writes profile files."""

import json

_CODES = ("canonical_nan", "nan_bits")


def profile_file(folder, dst, switches, extends="ocp"):
    """A profile named `chip`. A NaN's code goes into the table of the format `dst`."""
    lines = {name: f"{name} = {json.dumps(value)}" for name, value in switches.items()}
    codes = [lines.pop(name) for name in _CODES if name in lines]
    path = folder / "chip.toml"
    path.write_text(
        "\n".join([f'extends = "{extends}"', *lines.values(), f"[formats.{dst}]", *codes])
    )
    return path

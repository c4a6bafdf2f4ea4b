"""Instructions of many shapes, and their files."""

import json

INSTRUCTIONS = {
    "pack": {"src": "f32", "dst": "f8E4M3FN", "elements": 2, "index": {"destination": 2}},
    "nibbles": {
        **{"src": "bf16", "dst": "f4E2M1FN", "elements": 2, "scale": "f32_exponent"},
        "index": {"destination": 4},
    },
    "unpack": {
        **{"src": "f4E2M1FN", "dst": "bf16", "elements": 2, "scale": "e8m0"},
        "index": {"source": 4, "scale": 3},
    },
    "bytes": {
        **{"src": "f6E2M3FN", "dst": "f16", "elements": 4, "src_width": 8},
        **{"scale": "e8m0", "reverse": True},
    },
    "crossing": {"src": "bf16", "dst": "f6E3M2FN", "elements": 16, "relu": True},
    "zeroing": {
        **{"src": "f8E5M2", "dst": "f6E2M3FN", "elements": 1, "dst_width": 8},
        **{"index": {"source": 2, "destination": 3}, "unselected": "zero", "rounding": "upward"},
    },
    "halves": {
        **{"src": "f8E4M3FNUZ", "dst": "f16", "elements": 1, "scale": "f32"},
        "index": {"destination": 2},
    },
    "seeded": {
        **{"src": "f32", "dst": "f8E5M2", "elements": 2, "rounding": "stochastic"},
        "index": {"destination": 2},
    },
}


def _value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_value(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


def declare(path, table):
    lines = [f"{key} = {_value(value)}" for key, value in table.items() if value is not None]
    path.write_text("\n".join(lines))
    return str(path)

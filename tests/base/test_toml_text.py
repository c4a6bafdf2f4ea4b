"""What is written as TOML reads back."""

import tomllib

from fpconform.base.toml_text import toml_pairs


def written_and_read(values):
    lines = toml_pairs(values)
    assert not any("\n" in line for line in lines)
    return tomllib.loads("\n".join(lines))


def test_values_read_back():
    text = "".join(map(chr, range(0x100))) + "\U0001f600"
    values = {"text": text, "items": [{"count": 3, "flag": True}, "word"]}
    assert written_and_read(values) == values


def test_a_lone_surrogate_is_replaced():
    assert written_and_read({"text": "a\udc80b"}) == {"text": "a?b"}

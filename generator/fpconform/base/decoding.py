"""Turns the bytes of a user's file into text."""

from typing import Literal

import webencodings


def decode_text(content: bytes, errors: Literal["strict", "replace"]) -> str:
    """Decode UTF-8, or what a byte-order mark says. Every line ending becomes a line feed."""
    text: str
    text, _ = webencodings.decode(content, "utf-8", errors)
    return text.replace("\r\n", "\n").replace("\r", "\n")

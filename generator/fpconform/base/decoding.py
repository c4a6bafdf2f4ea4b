"""Turns the bytes of a user's file into text."""

import io
from collections.abc import Iterable, Iterator
from typing import Literal

import webencodings


def decode_text(content: bytes, errors: Literal["strict", "replace"]) -> str:
    """Decode UTF-8, or what a byte-order mark says. Every line ending becomes a line feed."""
    text: str
    text, _ = webencodings.decode(content, "utf-8", errors)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode_pieces(pieces: Iterable[bytes], errors: Literal["strict", "replace"]) -> Iterator[str]:
    """`decode_text` for a file that is read a piece at a time."""
    endings = io.IncrementalNewlineDecoder(None, translate=True)
    texts, _ = webencodings.iter_decode(pieces, "utf-8", errors)
    yield from map(endings.decode, texts)
    yield endings.decode("", final=True)

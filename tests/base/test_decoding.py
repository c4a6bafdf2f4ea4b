"""Text as editors and shells save it."""

import codecs

import pytest

from fpconform.base.decoding import decode_pieces, decode_text
from fpconform.base.toml_file import SIZE_LIMIT, read_toml
from fpconform.harness.errors import InputError

TEXT = '# Größe\nnote = """one\ntwo \u2028 \ufffd"""\n'
MARKS = [
    ("utf-8", b""),
    ("utf-8", codecs.BOM_UTF8),
    ("utf-16-le", codecs.BOM_UTF16_LE),
    ("utf-16-be", codecs.BOM_UTF16_BE),
]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("encoding", "mark"), MARKS)
def test_any_byte_order_mark_and_line_ending(tmp_path, encoding, mark, ending):
    content = mark + TEXT.replace("\n", ending).encode(encoding)
    assert decode_text(content, "strict") == TEXT
    assert "".join(decode_pieces((bytes([each]) for each in content), "strict")) == TEXT
    (tmp_path / "file.toml").write_bytes(content)
    assert read_toml(tmp_path / "file.toml") == {"note": "one\ntwo \u2028 \ufffd"}


def test_a_code_page_spoils_only_its_own_characters():
    assert decode_text("é,1\n".encode("cp1252"), "replace") == "\ufffd,1\n"


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_toml_in_a_code_page_is_refused_at_its_line(tmp_path, mark):
    (tmp_path / "file.toml").write_bytes(mark + "\n\n#é\n".encode("cp1252"))
    with pytest.raises(InputError, match="line 3 is not UTF-8 text; save the file as UTF-8"):
        read_toml(tmp_path / "file.toml")


def test_toml_over_the_limit_is_refused_before_it_is_decoded(tmp_path):
    (tmp_path / "file.toml").write_bytes(b"\xe9" * (SIZE_LIMIT + 1))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_toml(tmp_path / "file.toml")

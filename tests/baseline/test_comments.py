"""--write-baseline keeps the user's comments, each beside what it was about."""

import tomllib

import pytest

from fpconform import check_backend, expected
from fpconform.baseline.comments import with_comments_of

E5M2, E4M3 = (f"extf-{name}-f16-ocp-nearest_even" for name in ("f8E5M2", "f8E4M3FN"))


def write(path, *wrong):
    def backend(case, x):
        return expected(case.op, case.src, case.dst, x).bits ^ ((x == 1) & (case.src in wrong))

    check_backend(backend, op="extf", src=["e5m2", "e4m3fn"], dst="f16", write_baseline=path)
    return path.read_text()


def commented(text):
    lines = []
    for number, line in enumerate(text.splitlines()):
        if line and not line.startswith("#"):
            indent = line[: len(line) - len(line.lstrip())]
            lines += [f"{indent}# Above {number}: [\"it's", f"{line}  # Beside {number} {{"]
        else:
            lines.append(line)
    return "\n".join([*lines, "", "# The end.", ""])


def test_comments_on_every_line_stay_where_they_are(tmp_path):
    path = tmp_path / "known.toml"
    text = commented(write(path, "f8E5M2", "f8E4M3FN"))
    path.write_text(text)
    assert write(path, "f8E5M2", "f8E4M3FN") == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_comment_follows_its_case_and_outlives_it(tmp_path, encoding):
    path = tmp_path / "known.toml"
    text = write(path, "f8E5M2", "f8E4M3FN")
    for case, note in ((E5M2, "Ticket 7, é"), (E4M3, "Ticket 8")):
        text = text.replace(f'  {{ case = "{case}"', f'  # {note}\n  {{ case = "{case}"')
    path.write_text(text, encoding, newline="\r\n")
    text = write(path, "f8E5M2")
    assert f'  # Ticket 7, é\n  {{ case = "{E5M2}"' in text
    assert text.endswith(f"\n# Of an entry that is gone: {E4M3}\n# Ticket 8\n")
    assert write(path, "f8E5M2") == text


def test_a_file_that_was_laid_out_by_hand():
    old = """# Known faults, from `fpconform check --write-baseline`. The reasons are yours to edit.
schema = 1  # 1

[[known]]  # 2
# 3
case = 'b'
reason = '''It is
# no comment'''  # 4
intervals = [
  # 5
  { first = "0x1" },  # 6
]
[[supported]]
routes = ["main"]
cases = [
  "gone",  # 7
]
#8"""
    new = """# Known faults, from `fpconform check --write-baseline`. Today's words.
schema = 2

[[fault]]
reason = "a # b"
cases = [
  { case = "a" },
]

[[fault]]
reason = "It is\\n# no comment"
cases = [
  { case = "b" },
]

[[supported]]
routes = ["main"]
cases = [
  "a",
]
"""
    text = with_comments_of(old, new)
    assert tomllib.loads(text) == tomllib.loads(new)
    assert text.count("Known faults") == text.count("no comment") == 1
    assert "schema = 2  # 1\n\n[[fault]]\nreason" in text
    assert '# 5\n# 6\n[[fault]]  # 2\nreason = "It is\\n# no comment"  # 4\n' in text
    assert '  # 3\n  { case = "b" },' in text
    assert "[[supported]]  # 7\n" in text
    assert text.endswith("\n#8\n")

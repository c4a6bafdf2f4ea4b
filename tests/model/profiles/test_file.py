import pytest

import fpconform

INFINITY, HUGE, NAN = 0x7F800000, 0x7F000000, 0x7FC00000


def test_switches_and_overrides_change_the_answers(tmp_path):
    path = tmp_path / "acme.toml"
    path.write_text("""
        extends = "ocp"
        overflow = "Saturate"
        [formats.e5m2]
        overflow = "nan"
        nan_bits = 0xfd
    """)
    e4m3 = fpconform.expected("truncf", "f32", "e4m3fn", [HUGE, INFINITY], profile=path)
    assert (e4m3.bits.tolist(), e4m3.match.tolist()) == ([0x7E, 0x7F], [0, 1])
    e5m2 = fpconform.expected("truncf", "f32", "e5m2", [HUGE, INFINITY, NAN], profile=str(path))
    assert (e5m2.bits.tolist(), e5m2.match.tolist()) == ([0x7E, 0x7C, 0xFD], [1, 0, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "a"', "extends is missing"),
        ('extends = "ocp_sat"', "did you mean ocp-sat"),
        ('extends = "ocp"\nname = "OCP"', "built-in"),
        ('extends = "ocp"\nname = "../a b"', "letters, digits"),
        ('extends = "ocp"\noverflw = "nan"', "did you mean overflow"),
        ('extends = "ocp"\noverflow = "magnitude"', "choose from ieee, saturate"),
        ('extends = "ocp"\nformats = 3', "one table for each format"),
        ('extends = "ocp"\n[formats.e4m3]', "ambiguous"),
        ('extends = "ocp"\n[formats.e5m2]\n[formats.f8E5M2]', "given twice"),
        ('extends = "ocp"\n[formats.e5m2]\nnan_bits = 0x7c', "must be a NaN of f8E5M2"),
    ],
)
def test_a_broken_profile_names_its_file_and_fault(tmp_path, text, message):
    (tmp_path / "acme.toml").write_text(text)
    with pytest.raises(fpconform.InputError, match=f"acme.toml: .*{message}"):
        fpconform.expected("truncf", "f32", "e5m2", [0], profile=tmp_path / "acme.toml")

"""No command drops the value of an option."""

import click
import pytest

from fpconform import InputError, check_backend
from fpconform.cli.main import COMMANDS
from fpconform.cli.main import fpconform as group
from support import fpconform, refusal

ARGUMENTS = {
    "generate": ["-o", "out"],
    "check": ["ml_dtypes"],
    "verify": ["results.csv"],
    "explain": ["truncf", "f32", "e5m2", "1"],
    "reproduce": ["report.json"],
    "merge": ["report.json"],
    "list": ["cases"],
}
OPTIONS = [
    pytest.param(name, option, id=f"{name} {option.opts[-1]}")
    for name in COMMANDS
    for option in group.get_command(click.Context(group), name).params
    if isinstance(option, click.Option) and not option.is_flag
]


@pytest.mark.parametrize(
    ("command", "option"), [each for each in OPTIONS if not each.values[1].multiple]
)
def test_an_option_of_one_value_is_not_repeated(tmp_path, command, option):
    value = getattr(option.type, "choices", [1])[0]
    words = [option.opts[0], value, option.opts[-1], value]
    line = refusal(command, *ARGUMENTS.get(command, []), *words, cwd=tmp_path)
    assert f"{option.opts[-1]} takes one value" in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "option"), [each for each in OPTIONS if each.values[1].name != "note"]
)
def test_an_empty_value_is_not_taken_for_the_default(tmp_path, command, option):
    arguments = [] if option.required else ARGUMENTS.get(command, [])
    assert option.opts[-1] in refusal(command, *arguments, option.opts[-1], "", cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_help_answers_all_the_same():
    assert "Usage:" in fpconform("check", "--tool=a", "--tool=b", "--help").stdout


@pytest.mark.parametrize("keyword", ["tool", "pipeline", "scheduler"])
def test_check_backend_refuses_an_empty_value(keyword):
    with pytest.raises(InputError, match=f"--{keyword} .*empty value"):
        check_backend("mlir", op="extf", **{keyword: ""})

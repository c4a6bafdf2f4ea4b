"""A backend's misspelt attribute is refused, since what it declares would go untested."""

import pytest

from fpconform import InputError, check_backend
from support import fpconform, refusal, run_pytest

SELECT = {"op": "extf", "src": "e5m2", "dst": "f16"}


def widen(case, x):
    return x.astype("uint16") << 8


class Unit:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    def __call__(self, case, x):
        return widen(case, x)


@pytest.mark.parametrize(
    ("written", "value", "meant"),
    [
        ("route", {"vector": widen}, "routes"),
        ("ROUTES", {"vector": widen}, "routes"),
        ("profiles", ["ocp"], "profile"),
        ("baselines", "known.toml", "baseline"),
        ("notes", "Board 7", "note"),
        ("tool", {"cc": "12"}, "tools"),
    ],
)
def test_a_near_miss_is_refused(written, value, meant):
    def function(case, x):
        return widen(case, x)

    setattr(function, written, value)
    for backend in (function, Unit(**{written: value})):
        with pytest.raises(InputError, match=f"`{written}`; did you mean `{meant}`"):
            check_backend(backend, **SELECT)


def test_a_backend_may_have_attributes_of_its_own():
    own = {"profiler": object(), "router": object(), "calls": 0, "tool": "cc"}
    assert check_backend(Unit(**own, notes="mine", note="Board 7"), **SELECT)


def test_every_form_refuses_it(tmp_path):
    (tmp_path / "mine.py").write_text("def backend(case, x): ...\nbackend.route = {'a': backend}")
    backend, hint = f"{tmp_path}/mine.py:backend", "did you mean `routes`?"
    assert hint in refusal("check", backend)
    assert hint in refusal("audit", backend)
    fpconform("generate", "--op=extf", "--src=e2m1", "--emit=pytest", "-o", tmp_path / "out")
    assert hint in run_pytest(tmp_path / "out/pytest", "--backend", backend, status=4)

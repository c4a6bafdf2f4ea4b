"""A baseline notices what a backend no longer answers, however the loss comes about."""

import pytest

from fpconform import check_backend, expected

SELECT = {"op": "extf", "src": ["e5m2", "e4m3fn"], "dst": "f32"}


def widening(profile, *sources):
    def backend(case, x):
        if case.src not in sources:
            raise NotImplementedError
        return expected(case.op, case.src, case.dst, x).bits

    backend.profile = profile
    return backend


@pytest.fixture
def baseline(tmp_path):
    path = tmp_path / "known.toml"
    check_backend(widening("ocp", "f8E5M2", "f8E4M3FN"), write_baseline=path, **SELECT)
    return path


def test_support_is_not_lost_behind_another_profile(baseline):
    lesser = widening("ml_dtypes", "f8E5M2")
    report = check_backend(lesser, baseline=baseline, **SELECT)
    verdicts = [(case["profile"], case["status"]) for case in report.cases]
    assert verdicts == [("ml_dtypes", "pass"), ("ml_dtypes", "fail"), ("ocp", "fail")]
    assert "support was lost" in report
    check_backend(lesser, write_baseline=baseline, **SELECT)
    assert check_backend(lesser, baseline=baseline, **SELECT)


def test_another_profile_alone_is_no_loss(baseline):
    report = check_backend(widening("ml_dtypes", "f8E5M2", "f8E4M3FN"), baseline=baseline, **SELECT)
    assert report.ok
    assert "No entry of the baseline applied." in report


@pytest.mark.parametrize("still_answers", [True, False])
def test_a_profile_that_is_no_longer_declared_must_still_be_answered(tmp_path, still_answers):
    def backend(case, x):
        if case.profile not in backend.profile and not still_answers:
            raise NotImplementedError
        return expected(case.op, case.src, case.dst, x).bits

    backend.profile, path = ["ocp", "ocp-sat"], tmp_path / "known.toml"
    check_backend(backend, write_baseline=path, **SELECT)
    backend.profile = ["ocp"]
    assert check_backend(backend, baseline=path, **SELECT).ok == still_answers
    check_backend(backend, write_baseline=path, **SELECT)
    assert check_backend(backend, baseline=path, **SELECT)


def test_a_profile_that_the_user_chose_need_not_have_the_same_cases(baseline):
    assert check_backend(widening("ocp", "f8E5M2"), profile="ocp-sat", baseline=baseline, **SELECT)


def test_a_run_that_checks_nothing_changes_no_baseline(baseline, tmp_path):
    before = baseline.read_bytes()
    for path in (baseline, tmp_path / "new.toml"):
        assert check_backend(widening("ocp"), write_baseline=path, **SELECT).exit_status == 3
    assert baseline.read_bytes() == before
    assert not (tmp_path / "new.toml").exists()


def test_a_products_shapes_are_recorded_and_may_be_given_up_on_purpose(tmp_path):
    def multiplier(least_rows):
        def backend(case, x, y):
            if len(x) < least_rows:
                raise NotImplementedError
            return expected("dot", "e4m3fn", "f32", x, y=y).bits

        return backend

    path = tmp_path / "known.toml"
    select = {"op": "dot", "src": "e4m3fn", "src2": "e4m3fn", "dst": "f32", "suite": "smoke"}
    check_backend(multiplier(2), write_baseline=path, **select)
    assert check_backend(multiplier(1), baseline=path, **select)
    report = check_backend(multiplier(8), baseline=path, **select)
    assert report.exit_status == 1
    assert "as supported the shape" in report
    renamed = multiplier(8)
    renamed.profile = "ocp-sat"
    assert check_backend(renamed, baseline=path, **select).exit_status == 1
    check_backend(multiplier(8), write_baseline=path, **select)
    assert check_backend(multiplier(8), baseline=path, **select)


def test_a_known_error_does_not_hide_a_lost_shape(tmp_path):
    def breaks_at_the_end(lost_rows):
        def backend(case, x, y):
            if len(x) == lost_rows:
                raise NotImplementedError
            if len(x) == 1 and x.any():
                raise ValueError("one row")
            return expected("dot", "e4m3fn", "f32", x, y=y).bits

        return backend

    path = tmp_path / "known.toml"
    select = {"op": "dot", "src": "e4m3fn", "src2": "e4m3fn", "dst": "f32", "suite": "smoke"}
    check_backend(breaks_at_the_end(0), write_baseline=path, **select)
    assert check_backend(breaks_at_the_end(0), baseline=path, **select)
    report = check_backend(breaks_at_the_end(7), baseline=path, **select)
    assert report.exit_status == 1
    assert "as supported the shape" in report

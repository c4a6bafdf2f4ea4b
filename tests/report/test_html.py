"""The HTML pages, in a real Chromium."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from fpconform.catalog.case_ids import case_of
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import build_table
from fpconform.check.json_report.document import json_text, read_report
from fpconform.check.json_report.migration import UNRECORDED_RUN
from fpconform.check.results import Report, Shard, Status
from fpconform.model.profiles.p3109 import DRAFT_NOTE
from fpconform.report.html.check import check_html
from fpconform.vectors.coverage import Coverage
from report.planted import CELLS, MARKUP, scrambled
from support import fpconform, sample, tool
from support.judging import judge

pytestmark = pytest.mark.slow
playwright = pytest.importorskip("playwright.sync_api")

BACKEND = f"{Path(__file__).parent / 'planted.py'}:in_every_state"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
SUITE = """
description = "One case in each state"

[[cases]]
op = ["truncf"]
src = ["f16"]
dst = ["f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E4M3FN", "f8E5M2"]
inputs = "exhaustive"

[[cases]]
op = ["scaling_extf"]
src = ["f4E2M1FN"]
dst = ["f32"]
inputs = "exhaustive"
"""

# The least contrast of any text or drawn mark, by WCAG's formula, and how many were measured.
CONTRASTS = """() => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const luminance = colour => channels(colour).slice(0, 3)
    .map(c => (c /= 255) <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [.2126, .7152, .0722][i], .05);
  const ratio = (a, b) => Math.max(luminance(a) / luminance(b), luminance(b) / luminance(a));
  const style = getComputedStyle, all = selector => [...document.querySelectorAll(selector)];
  const behind = node => channels(style(node).backgroundColor)[3] === 0
    ? behind(node.parentElement) : style(node).backgroundColor;
  const texts = all("body *")
    .filter(node => [...node.childNodes].some(child => child.data?.trim()))
    .map(node => ratio(style(node)[node.ownerSVGElement ? "fill" : "color"], behind(node)));
  const marks = [
    ...all(".got, .expected").map(node => ratio(style(node).stroke, behind(node))),
    ...all("path.wrong").map(n => ratio(style(n).fill, style(n.previousElementSibling).fill)),
  ];
  return {texts, marks, page: luminance(behind(document.body))};
}"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    (folder / "suite.toml").write_text(SUITE)
    run = ("check", BACKEND, "--suite", "suite.toml", "-j", "1")
    fpconform(*run, "--dst", "f8E5M2", "--write-baseline", "known.toml", status=1, cwd=folder)
    files = ("--baseline", "known.toml", "--html", "check.html", "--json", "check.json")
    fpconform(*run, *files, status=3, cwd=folder)
    audited = (sample("no_negative_zero"), "--profile", "ocp-sat", "--dst", "f8E4M3FN")
    fpconform("audit", *audited, "--html", folder / "audit.html", status=1)
    return folder


@pytest.fixture(scope="module")
def browser():
    chromium = tool("chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def visit(tab, pages):
    def show(name, scheme="light", width=1200):
        tab.emulate_media(color_scheme=scheme)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto((pages / f"{name}.html").as_uri())
        return tab

    return show


def box(locator):
    return locator.evaluate(
        "node => (({x, y, width, height}) => ({x, y, width, height}))(node.getBBox())"
    )


@pytest.mark.parametrize("name", ["check", "audit"])
def test_no_request_leaves_the_file(browser, pages, name):
    # With its own policy switched off, so that the page cannot hide an attempt.
    page, requests = browser.new_page(bypass_csp=True), []
    page.on("request", lambda request: requests.append(request.url))
    address = (pages / f"{name}.html").as_uri()
    page.goto(address)
    assert requests == [address]
    assert page.locator("script, [src], a:not([href^='#'])").count() == 0
    links = page.locator("a").evaluate_all("all => all.map(a => !!document.querySelector(a.hash))")
    assert set(links) == {True}
    page.close()


@pytest.mark.parametrize("name", ["check", "audit"])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_is_readable_on_a_phone_in_either_scheme(visit, name, scheme):
    page = visit(name, scheme, width=360)
    found = page.evaluate(CONTRASTS)
    assert (found["page"] < 0.1) == (scheme == "dark")
    assert min(found["texts"]) >= 4.5
    if name == "check":
        assert min(found["marks"]) >= 3
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_markup_from_a_backend_stays_text(visit):
    page = visit("check")
    for part in ("#under-test", "#unsupported", ".case:has(.badge.error)"):
        assert MARKUP in page.locator(part).text_content()
    assert page.locator("img, script").count() == 0


def test_every_state_has_its_own_word_and_look(visit):
    page = visit("check")
    cells = page.locator(".card:has(h3:text-is('truncf')) tbody td")
    words = [text.split("\n")[0] for text in cells.all_inner_texts()]
    assert words == ["✓ pass", "– unsupported", "‼ error", "▲ known", "✗ fail"]  # noqa: RUF001
    assert "2,046 unspecified" in cells.first.inner_text()  # f16's NaNs.
    looks = cells.evaluate_all("all => all.map(cell => getComputedStyle(cell).backgroundColor)")
    assert len(set(looks)) == 5
    cells.last.locator("a").click()
    case = page.locator(":target").inner_text()
    for text in ("truncf f16 → f8E4M3FN", "1,024 wrong of 65,536", "0x3c00 (+1)", "0x7f (NaN)"):
        assert text in case
    assert "0x3c00" in page.locator(":target .program pre").text_content()


def test_planted_cells_are_at_their_code_and_scale(visit):
    heat = visit("check").locator(".case:has-text('scaling_extf-f4E2M1FN-f32') .heat > svg").first
    # Points on the screen, found from the axes' own labels.
    cells = heat.evaluate("""svg => {
      const at = text => {
        const label = [...svg.querySelectorAll("text")].find(each => each.textContent == text);
        const {x, y, width, height} = label.getBoundingClientRect();
        return {x: x + width / 2, y: y + height / 2};
      };
      const [left, right, top, bottom] = ["0x00", "0xff", "0x00 (0)", "0x0f (-6)"].map(at);
      const wrong = svg.querySelector("path.wrong"), found = [];
      const fromScreen = wrong.getScreenCTM().inverse();
      for (let scale = 0; scale < 256; scale++)
        for (let code = 0; code < 16; code++) {
          const point = new DOMPoint(
            left.x + (right.x - left.x) * scale / 255, top.y + (bottom.y - top.y) * code / 15);
          if (wrong.isPointInFill(point.matrixTransform(fromScreen))) found.push([scale, code]);
        }
      return found;
    }""")
    assert set(map(tuple, cells)) == CELLS


def test_the_curves_differ_just_where_the_fault_is(visit):
    line = visit("check").locator(".case:has-text('truncf-f16-f8E4M3FN') .line")
    negative, positive = line.locator("svg.negative"), line.locator("svg.positive")

    def label(panel, text, axis):
        kind = {"x": "middle", "y": "end"}[axis]
        return float(panel.locator(f"text.{kind}:text-is('{text}')").get_attribute(axis))

    one = label(positive, "1", "x")
    binade = (one - label(positive, "2^-9", "x")) / 9
    for part in (".got", ".stretches"):
        drawn = box(positive.locator(part))
        assert drawn["x"] == pytest.approx(one, abs=2)
        assert drawn["width"] == pytest.approx(binade, abs=4)
        assert negative.locator(part).get_attribute("d") == ""
    got = box(positive.locator(".got"))
    assert (got["y"], got["height"]) == (label(positive, "NaN", "y"), 0)

    for panel, sign in ((positive, ""), (negative, "-")):
        for value in (f"{sign}0", f"{sign}2^-9", f"{sign}1", f"{sign}448", "NaN"):
            point = {axis: label(panel, value, axis) for axis in "xy"}
            assert panel.locator(".expected").evaluate("(n, p) => n.isPointInStroke(p)", point)


def test_an_audit_shows_verdicts_sources_and_the_fingerprint(visit):
    page = visit("audit")
    assert "forbidden" in page.inner_text("#verdict")
    row = page.locator(".matrix tr:has(th span:text-is('-0')) td")
    assert row.nth(1).inner_text().startswith("✗ +0")
    assert "must be -0" in row.nth(1).inner_text()
    assert row.nth(2).inner_text().startswith("-0")
    assert "OFP8" in page.inner_text("#forbidden")
    assert "gives +0" in page.inner_text("#column-0")


@pytest.mark.parametrize(
    ("statuses", "changes", "verdict"),
    [
        (["pass"], {}, "✓ Every checked result is right"),
        (["pass", "known"], {}, "▲ Known faults, and no new one"),
        (["pass", "known", "fail"], {}, "✗ Wrong results"),
        (["fail", "error"], {}, "‼ The backend broke"),
        (["unsupported"], {}, "Nothing was checked"),
        ([], {"shard": Shard(2, 2)}, "Nothing was checked"),
        (["pass"], {"unfinished": []}, "‼ The run is incomplete"),
    ],
)
def test_only_a_clean_run_gets_the_verdict_of_a_pass(pages, visit, statuses, changes, verdict):
    results = [
        each for each in read_report(pages / "check.json").results if each.status in statuses
    ]
    (pages / "part.html").write_text(
        check_html(Report("mine", results, run=UNRECORDED_RUN, **changes)), "utf-8"
    )
    banner = visit("part").locator("#verdict")
    assert banner.inner_text().endswith(verdict)
    assert (banner.get_attribute("class") == "pass") == verdict.startswith("✓")


def test_a_backend_that_is_wrong_everywhere_gets_a_bounded_page(pages, visit):
    case = case_of("scaling_truncf-f16-f8E4M3FN-ocp-nearest_even", Definitions())
    table = build_table(case, Coverage.EXHAUSTIVE)
    result = judge(table, scrambled(case.names, **table.operands))
    assert len(json_text(Report("mine", [result], run=UNRECORDED_RUN))) < 1 << 20
    results = [replace(result, route=f"route{number}") for number in range(2000)]
    results.append(replace(result, dst="binary8p3se", status=Status.KNOWN))
    text = check_html(Report("mine\ud800", results, run=UNRECORDED_RUN))
    assert (pages / "large.html").write_bytes(text.encode()) < 4 << 20
    page = visit("large")
    full = page.locator(".case").count()
    assert f"{full} cases are shown in full and 1,000 in brief, and {1001 - full} are only" in (
        page.inner_text("#left-out")
    )
    assert DRAFT_NOTE in page.inner_text("#summary")


@pytest.mark.parametrize("name", ["check", "audit"])
def test_on_paper_it_is_light_and_nothing_is_cut_off_or_folded_away(visit, name):
    page = visit(name, "dark", width=688)  # A4, less its margins.
    page.emulate_media(media="print")
    try:
        ink = page.evaluate("getComputedStyle(document.body).color")
        assert max(map(int, re.findall(r"\d+", ink))) < 80
        assert page.evaluate("document.documentElement.scrollWidth") <= 688
        overflowing = "all => all.filter(node => node.scrollWidth > node.clientWidth).length"
        assert page.locator(".scroll").evaluate_all(overflowing) == 0
        folded = page.locator("#every-case td" if name == "check" else "#forbidden td").first
        assert folded.evaluate("node => node.checkVisibility()")
    finally:
        page.emulate_media(media="screen")

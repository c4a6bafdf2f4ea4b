"""The examples that --help shows. A test runs each of them."""

from collections.abc import Iterable
from typing import NamedTuple

import click


class Example(NamedTuple):
    purpose: str
    arguments: str


# `fpconform --help` shows each command's first example.
EXAMPLES = {
    "generate": (
        Example("Write a small suite in the default forms", "generate --suite smoke -o out"),
        Example(
            "Write the vectors of one conversion for an RTL bench",
            "generate --op truncf --src f32 --dst e5m2 --emit hex -o rtl",
        ),
    ),
    "check": (
        Example(
            "Check a library, and keep the report",
            "check ml_dtypes --suite smoke --json report.json",
        ),
        Example(
            "Check your C function, which converts f32 to f8E5M2",
            "check convert.c:to_e5m2 --op truncf --src f32 --dst e5m2",
        ),
        Example(
            "Check an MLIR pass",
            "check mlir --pipeline=-convert-arith-to-apfloat --op extf --src e5m2 --dst f32",
        ),
    ),
    "verify": (
        Example("Judge a folder of results files", "verify results/"),
        Example(
            "Also fail if a selected case has no file",
            "verify results/ --op extf --src e2m1 --dst f16 --require-all",
        ),
    ),
    "audit": (
        Example(
            "Show a library's edge cases beside a saturating policy",
            "audit ml_dtypes --profile ocp-sat --dst e4m3fn",
        ),
        Example(
            "Write a library's policy as a profile",
            "audit ml_dtypes --dst e2m1 --write-profile seen.toml",
        ),
    ),
    "explain": (
        Example("Show why 465 overflows f8E4M3FN", "explain truncf f32 e4m3fn 465"),
        Example(
            "Divide by the scale 2^3, and round toward zero",
            "explain scaling_truncf f32 e2m1 20 --scale 2^3 --rounding toward_zero",
        ),
    ),
    "reproduce": (
        Example("Print a program for the first failure in a report", "reproduce failed.json"),
        Example("Print one for the case's second failure", "reproduce failed.json --failure 2"),
    ),
    "merge": (Example("Give one verdict for two shards", "merge 1.json 2.json --junit junit.xml"),),
    "diff": (Example("List the cases that a change affected", "diff before.json after.json"),),
    "list": (
        Example("List the operations, by family", "list ops"),
        Example("List the cases that some options select", "list cases --op truncf --dst e2m1"),
    ),
}


def write_examples(examples: Iterable[Example], formatter: click.HelpFormatter) -> None:
    with formatter.section("Examples"):
        for example in examples:
            formatter.write_text(f"{example.purpose}:")
            # It is not wrapped, so that it can be pasted.
            formatter.write(f"    fpconform {example.arguments}\n")

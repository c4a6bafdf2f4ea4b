"""Results as JUnit XML. Unsupported and known cases are skips, never passes."""

import re
from xml.etree import ElementTree

from fpconform.check.gaps import not_tested
from fpconform.check.results import Exit, Report, Status
from fpconform.check.terminal import result_lines
from fpconform.harness.counts import Counts
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.report.signature import run_facts

_TAGS = {
    Status.FAIL: "failure",
    Status.ERROR: "error",
    Status.KNOWN: "skipped",
    Status.UNSUPPORTED: "skipped",
}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_CASE_FACTS = ("rounding", "coverage", "inputs", "input_bits", *vars(Counts()))
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit_text(report: Report) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=f"fpconform {report.backend}")
    properties = ElementTree.SubElement(suite, "properties")
    for name, value in [*run_facts(report), *(("not_tested", gap) for gap in not_tested(report))]:
        ElementTree.SubElement(properties, "property", name=name, value=value)
    for result in report.results:
        name = result.id if result.route == MAIN_ROUTE else f"{result.id}[{result.route}]"
        case = ElementTree.SubElement(suite, "testcase", classname=result.op, name=name)
        if result.status in _TAGS:
            message = result.reason or (
                f"{result.wrong:,} wrong" if result.wrong else result.status
            )
            outcome = ElementTree.SubElement(
                case, _TAGS[result.status], type=result.status, message=message
            )
            outcome.text = "\n".join(result_lines(result))
        # Jenkins' schema, junit-10.xsd, allows no properties in a test case.
        facts = (f"{key}: {getattr(result, key)}" for key in _CASE_FACTS)
        ElementTree.SubElement(case, "system-out").text = "\n".join(facts)
    if report.exit_status is Exit.BROKEN and suite.find("*/error") is None:
        case = ElementTree.SubElement(suite, "testcase", classname="fpconform", name="run")
        problem = "nothing was checked" if report.unfinished is None else "interrupted"
        ElementTree.SubElement(case, "error", message=problem)
    for gap in report.unmet:
        case = ElementTree.SubElement(suite, "testcase", classname="fpconform", name=gap)
        ElementTree.SubElement(case, "failure", message="required by --require-all")
    suite.set("timestamp", report.run.started)
    suite.set("tests", str(len(suite.findall("testcase"))))
    for attribute, tag in _COUNTS.items():
        suite.set(attribute, str(len(suite.findall(f"*/{tag}"))))
    if report.note:
        ElementTree.SubElement(suite, "system-out").text = report.note
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return '<?xml version="1.0" encoding="utf-8"?>\n' + _NOT_XML.sub("\ufffd", text) + "\n"

"""What a reader needs to know of a run before signing its report, as JUnit lists it."""

from fpconform.check.results import Report


def run_facts(report: Report) -> list[tuple[str, str]]:
    """Names and values. A name may come more than once."""
    run = report.run
    facts = [("title", run.title), ("backend", report.backend)]
    facts += [("version", run.version), ("started", run.started), ("suite", run.suite)]
    facts += [("command", command) for command in run.command.splitlines()]
    facts += [("sha256", f"{digest}  {name}") for name, digest in run.files.items()]
    facts += [(f"{file.kind}_sha256", f"{file.sha256}  {file.file}") for file in run.contract.files]
    facts += [("tool", f"{name} {version}") for name, version in run.tools.items()]
    facts += run.options.items()
    facts += [("note", note) for note in run.notes]
    facts.append(("profiles", ", ".join(report.profiles)))
    return [(name, value) for name, value in dict.fromkeys(facts) if value]

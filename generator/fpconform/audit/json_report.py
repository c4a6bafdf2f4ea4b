"""An audit as JSON."""

import json
from dataclasses import asdict

from fpconform.audit.matrix import Audit
from fpconform.base.toml_file import SCHEMA


def audit_json(audit: Audit) -> str:
    return json.dumps({"schema": SCHEMA, **asdict(audit)}, indent=1) + "\n"

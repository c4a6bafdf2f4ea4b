"""An audit as JSON."""

import json
from dataclasses import asdict

from fpconform.audit.matrix import Audit


def audit_json(audit: Audit) -> str:
    return json.dumps({"schema": 1, **asdict(audit)}, indent=1) + "\n"

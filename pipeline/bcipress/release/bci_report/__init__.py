"""bci.report's release formats, converted to ours.

A converter only says where each part goes. Types and ranges are left to our own schema and checks, whose
complaints are traced back to the place in the foreign file.
"""

from typing import Any

from bcipress.release.bci_report import adaptation, pilots
from bcipress.release.bci_report.prose import in_third_person
from bcipress.release.bci_report.tracing import Node, Traced

CONVERTERS = {
    "bci-report-pilot-studies-update-v1": pilots.convert,
    "bci-report-adaptation-update-v1": adaptation.convert,
}


def convert(document: dict[str, Any]) -> tuple[Traced, list[str]]:
    """Return the document in our format, not yet validated, and what was missing or misshapen in it."""
    root = Node(in_third_person(document))
    converted = CONVERTERS[document["schema_version"]](root)
    return Traced(converted), list(dict.fromkeys(root.problems))

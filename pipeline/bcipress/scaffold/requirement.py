"""How a site's workflow installs bcipress, which is not on PyPI: from where this copy came (PEP 610)."""

import json
import textwrap
from dataclasses import dataclass
from importlib.metadata import distributions
from typing import Any
from urllib.parse import urlsplit

PUBLIC_FORM = "bcipress @ git+https://github.com/OWNER/REPOSITORY@COMMIT"


@dataclass(frozen=True)
class Requirement:
    line: str
    """Empty where the source is unknown: the bare name would fetch whoever's package holds it on PyPI."""
    obstacle: str | None
    """Why GitHub could not install from it."""

    @property
    def advice(self) -> str:
        cause = f"GitHub cannot install bcipress yet: {self.obstacle}." if self.obstacle else None
        lead = f"{cause} Before you publish," if cause else "If GitHub cannot reach this address,"
        return f"{lead} make requirements.txt name a public copy, in this form:"

    @property
    def file_text(self) -> str:
        comment = ["The Pages workflow installs bcipress from here.", *textwrap.wrap(self.advice, 100)]
        return "".join(f"# {line}\n" for line in [*comment, f"    {PUBLIC_FORM}"]) + f"{self.line}\n"


def installed_from() -> Requirement:
    # A checkout's own egg-info may come first, and has no such record.
    records = (each.read_text("direct_url.json") for each in distributions(name="bcipress"))
    if record := next(filter(None, records), None):
        return requirement_for(json.loads(record))
    return Requirement("", "this copy has no record of where it came from")


def requirement_for(record: dict[str, Any]) -> Requirement:
    given = urlsplit(record["url"])
    # A password or a token can stand before the host or in the query, and this file will be public.
    host = given.netloc.rpartition("@")[2]
    user = "git@" if given.scheme == "ssh" and given.username == "git" else ""
    address = f"{given.scheme}://{user}{host}{given.path}"
    if vcs := record.get("vcs_info"):
        address = f"{vcs['vcs']}+{address}@{vcs['commit_id']}"
    if subdirectory := record.get("subdirectory"):
        address += f"#subdirectory={subdirectory}"

    obstacle = None
    if given.scheme == "file" or given.hostname in ("localhost", "127.0.0.1", "::1"):
        obstacle = "this copy was installed from your own computer"
    elif given.scheme == "ssh" or host != given.netloc or given.query:
        obstacle = "this copy's address needs a key or a password, which is left out"
    return Requirement(f"bcipress @ {address}", obstacle)

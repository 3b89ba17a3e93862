"""What the home page of a site with no release tells its author to run."""

import os
import shlex
from pathlib import Path

from bcipress.render.content.colouring import code_block
from bcipress.render.document.tree import Node, el, p, section

STUDIES = "data/studies"


def first_steps(root: Path) -> list[Node]:
    # The launcher's path holds only in the folder that it was run from.
    command = os.environ.get("BCIPRESS_COMMAND", "bcipress") if root.samefile(".") else "bcipress"
    # The simulated study comes first, because it needs no recordings.
    studies = sorted((root / STUDIES).glob("*.toml"), key=lambda path: (path.stem != "simulated", path))
    if studies:
        said = p("Run this in the site’s folder, and the study’s result gets a page:")
        lines = [f"{command} evaluate {shlex.quote(f'{STUDIES}/{studies[0].name}')}", f"{command} build"]
    else:
        said = p(
            ["Put your recordings or results in ", el("code", f"{STUDIES}/"), ". "],
            "Then run this in the site’s folder, to write a study file for them:",
        )
        lines = [f"{command} draft {STUDIES} --out {STUDIES}/my-study.toml"]
    return section("Nothing is published yet", "start", said, code_block("\n".join(lines), ""))

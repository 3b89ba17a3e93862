"""The names and addresses of the licences that datasets, code and sites commonly have."""

import re
from typing import NamedTuple

from bcipress.render.document.tree import Element, link


class Licence(NamedTuple):
    name: str
    url: str | None
    spdx: str | None = None


_CC_TERMS = {"BY": "Attribution", "NC": "NonCommercial", "SA": "ShareAlike", "ND": "NoDerivatives"}
_CREATIVE_COMMONS = [
    Licence(
        f"Creative Commons {'-'.join(_CC_TERMS[term] for term in terms.split('-'))} {version}",
        f"https://creativecommons.org/licenses/{terms.lower()}/{version}/",
        f"CC-{terms}-{version}",
    )
    for terms in ("BY", "BY-SA", "BY-ND", "BY-NC", "BY-NC-SA", "BY-NC-ND")
    for version in ("3.0", "4.0")
]
_OTHERS = {
    "CC0-1.0": "Creative Commons Zero 1.0",
    "ODC-By-1.0": "Open Data Commons Attribution License 1.0",
    "ODbL-1.0": "Open Data Commons Open Database License 1.0",
    "PDDL-1.0": "Open Data Commons Public Domain Dedication and License 1.0",
    "Apache-2.0": "Apache License 2.0",
    "BSD-2-Clause": "BSD 2-Clause License",
    "BSD-3-Clause": "BSD 3-Clause License",
    "GPL-3.0-only": "GNU General Public License 3.0 only",
    "GPL-3.0-or-later": "GNU General Public License 3.0 or later",
    "MIT": "MIT License",
    "MPL-2.0": "Mozilla Public License 2.0",
}


def _folded(text: str) -> str:
    return re.sub(r"[\s_-]+", "-", text.strip().casefold())


_KNOWN = {
    _folded(spelling): each
    for each in _CREATIVE_COMMONS
    + [Licence(name, f"https://spdx.org/licenses/{spdx}.html", spdx) for spdx, name in _OTHERS.items()]
    for spelling in (each.spdx or "", each.name)
}


def licence(stated: str | None, url: str | None = None) -> Licence:
    """Give a known id its name and address. A missing version is not guessed, and a stated address wins."""
    if not stated or not (known := _KNOWN.get(_folded(stated))):
        return Licence(stated or url or "", url)
    spelt_out = _folded(stated) == _folded(known.name) or known.spdx == known.name.removesuffix(" License")
    return Licence(known.name if spelt_out else f"{known.name} ({stated})", url or known.url, known.spdx)


def licence_link(stated: str | None, url: str | None = None) -> Element | None:
    found = licence(stated, url)
    return link(found.url, found.name) if found.name else None

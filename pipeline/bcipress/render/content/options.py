"""The `:name: value` lines at the top of a directive."""

import re
from typing import Any

from bcipress.errors import InputError
from bcipress.render.content import slips
from bcipress.render.content.context import PageContext
from bcipress.render.content.roles import read_decimals
from bcipress.render.content.typed_numbers import Prose
from bcipress.render.report.choice import Choice
from bcipress.render.report.published import pick

OPTION = re.compile(r"\s*:([\w-]+)(?: +([^\s:]+))?:(.*)")
_LISTS = {"arms": "arms", "contrasts": "contrasts", "condition": "conditions", "metrics": "metrics"}


def read_options(
    context: PageContext, directive: str, allowed: tuple[str, ...], lines: list[str], first: int
) -> Choice:
    chosen: dict[str, Any] = {"labels": {}, "notes": {}}
    seen = set()
    for number, parts in enumerate(filter(None, map(OPTION.match, lines)), first):
        name, row, value = parts[1], parts[2], parts[3].strip()
        with context.at(number):
            pick(name, dict.fromkeys(allowed), f"{{{directive}}} has no option")
            if (name in ("label", "note")) != bool(row):
                raise InputError(
                    f"write `:{name}{'' if row else ' ROW'}: …`{'' if row else ', where ROW is an id'}."
                )
            if not value or (name, row) in seen:
                raise InputError(f":{name}: {'is given twice' if value else 'needs a value'}.")
            seen.add((name, row))
            if row:
                chosen[f"{name}s"][row] = value
            else:
                chosen |= _option(name, value)
            if row or name == "title":
                context.warn_all(number, slips.in_plain_text(value, f":{name}:"))
                context.prose.append(Prose(number, value))
    return Choice(**chosen)


def _option(name: str, value: str) -> dict[str, object]:
    names = value.replace(",", " ").split()
    match name:
        case "metric" if len(names) > 1:
            raise InputError(
                ":metric: takes one metric, because a figure never mixes them. A table takes :metrics:."
            )
        case "metric":
            return {"metrics": names}
        case "decimals":
            return {name: read_decimals(value)}
        case "columns":
            pick(value, dict.fromkeys(["metrics", "conditions", "arms"]), "columns cannot be")
    return {_LISTS[name]: list(dict.fromkeys(names))} if name in _LISTS else {name: value}

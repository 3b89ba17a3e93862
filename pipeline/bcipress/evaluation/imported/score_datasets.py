"""The datasets in a file of scores, each with its credit."""

from bcipress.errors import raise_any, suggest
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.core.outline import Outline
from bcipress.evaluation.imported.files import HINT
from bcipress.evaluation.imported.naming import ids_for, slug
from bcipress.evaluation.imported.rows import Rows
from bcipress.evaluation.imported.settings import ScoredDataset


def credits_for(study: Outline, credited: list[ScoredDataset], rows: Rows) -> dict[str, ScoredDataset]:
    """Return the credit for each dataset, by its name in the file."""
    names = naturally_sorted(rows.frame["dataset"].unique()) if rows.present("dataset") else [""]
    if names == [""] and credited:
        if len(credited) == 1:
            return {"": credited[0]}
        rows.tables[0].demand({"dataset": "dataset"}, HINT)
    ids = ids_for(names, "dataset")
    found: dict[str, ScoredDataset] = {}
    problems = []
    for index, entry in enumerate(credited):
        spellings = {slug(entry.id).replace("-", ""), slug(entry.name).replace("-", "")} - {""}
        own = [name for name in names if name == entry.name or ids[name] == entry.id]
        own += [name for name in names if slug(name).replace("-", "") in spellings]
        if not own or own[0] in found:
            cause = (
                f"{own[0]!r} is listed twice."
                if own
                else f"the file has no dataset {entry.id!r}. {suggest(entry.id, ids.values())}"
            )
            problems.append(f"{study.at('datasets', index)}: {cause}")
        else:
            found[own[0]] = entry
    for name in (name for name in names if name not in found):
        if not study.dataset:
            problems.append(
                f"{study.at('datasets')}: {name!r} is in {rows.name}, but has no entry here to credit it."
            )
        else:
            own_name = {"id": ids[name], "name": name} if len(names) > 1 else {}
            found[name] = ScoredDataset.model_validate(dict(study.dataset) | own_name)
    if len({entry.id for entry in found.values()}) < len(found):
        problems.append(f"{study.at('datasets')}: two datasets have one id.")
    raise_any(problems)
    return found

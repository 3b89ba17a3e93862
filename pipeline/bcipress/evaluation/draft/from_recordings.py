"""A study for a folder of recordings."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from joblib import cpu_count

from bcipress.errors import InputError, some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.draft.design import Design
from bcipress.evaluation.draft.inference import infer_pattern
from bcipress.evaluation.draft.inventory import inventory
from bcipress.evaluation.draft.sorting import tables_beside
from bcipress.evaluation.draft.survey import Survey, survey
from bcipress.evaluation.draft.text import comment, credit, opening, pair, todo
from bcipress.evaluation.recordings.channels import short_name
from bcipress.evaluation.recordings.companions import companions, extension_of
from bcipress.evaluation.runtime.executor import MOST_THREADS
from bcipress.evaluation.tables.patterns import Found, fields_in, files_below, find_files, fits
from bcipress.files import read_text, sha256_of
from bcipress.prose import counted

MOST_OPENED = 300


def draft_recordings(data: Path, names: Sequence[str], study_id: str, data_id: str) -> Iterator[str]:
    pattern = infer_pattern(names) if len(names) > 1 else _for_one(data, names[0])
    matched = find_files(data, [pattern])
    files = [file for file in matched if file.name in names] or matched
    table, tables = tables_beside(pattern, files)
    opened = dict.fromkeys([*names[:: -(-len(names) // MOST_OPENED)], files[0].name])
    with ThreadPoolExecutor(min(cpu_count(), MOST_THREADS)) as pool:
        found = pool.map(survey, [data / name for name in opened], map(tables.get, opened))
        surveys = dict(zip(opened, found, strict=True))
    yield from inventory(surveys, len(names))

    unwanted = _unwanted(matched, set(names), surveys)
    files = [file for file in files if file.name not in unwanted]
    read = {
        file.name: surveys[file.name]
        for file in files
        if file.name in surveys and not surveys[file.name].problem
    }
    in_tables = (
        person
        for each in read.values()
        if "person" in each.events.columns
        for person in each.events["person"]
    )
    people = (
        len({file.fields["person"] for file in files} if "person" in files[0].fields else set(in_tables)) or 1
    )
    yield comment(
        f"`files` below matches {counted(len(files), 'recording')} of {counted(people, 'person', 'people')}."
    )
    for field in fields_in(pattern):
        if field != "person":
            yield comment(
                f"{{{field}}} takes the values "
                f"{some(naturally_sorted(file.fields[field] for file in files), 12)}."
            )
    if left := naturally_sorted({*names} - {file.name for file in matched}):
        yield comment(f"It leaves out {some(left)}. To read those too, give a list of patterns.")

    yield from opening(study_id)
    yield from credit("[dataset]", data_id, _bids_credit(data))
    yield "\n[recordings]"
    yield pair("files", pattern, "each {field} becomes a column; check that {person} is one person")
    if unwanted:
        yield from (comment(f"{name} {why}.") for name, why in unwanted.items())
        yield pair("without_files", [_alone(file, matched) for file in matched if file.name in unwanted])
    shared = _shared_channels(list(read.values()))
    design = Design(files, read, people, len(shared))
    yield from _reading(read, shared, table)
    yield from design.recording_steps()
    if (data / "participants.tsv").is_file():
        yield "# " + pair("tables", ["participants.tsv"], "adds its columns to each person’s trials")
    yield from design.lines()


def _unwanted(matched: Sequence[Found], names: set[str], surveys: dict[str, Survey]) -> dict[str, str]:
    """Return the files that a pattern matches and a study should not read, each with the reason."""
    found = {file.name: "is not a recording" for file in matched if file.name not in names}
    found |= {
        file.name: "cannot be read" for file in matched if file.name in surveys and surveys[file.name].problem
    }
    by_size = defaultdict(list)
    for file in (file for file in matched if file.name not in found and file.path.is_file()):
        by_size[file.path.stat().st_size].append(file)
    for alike in (files for files in by_size.values() if len(files) > 1):
        first: dict[tuple[str, ...], str] = {}
        for file in alike:
            content = tuple(sha256_of(part) for part in [file.path, *companions(file.path)] if part.is_file())
            if first.setdefault(content, file.name) != file.name:
                found[file.name] = f"is a copy of {first[content]}"
    return found if len(found) < len(matched) else {}


def _alone(file: Found, files: Sequence[Found]) -> str:
    """Return a pattern for this file alone, without its person's id if possible: a study may be shared."""
    exact, person = re.sub("[{}]", "*", file.name), file.fields.get("person")
    pattern = re.sub(rf"(?<![0-9]){re.escape(person)}(?![0-9])", "*", exact) if person else exact
    return pattern if sum(fits(other.name, pattern) for other in files) == 1 else exact


def _for_one(data: Path, name: str) -> str:
    """Return a pattern that fits this file and none beside it, and that gives it a person if it needs one."""
    exact = re.sub("[{}]", "*", name)
    if "person" in survey(data / name, None).events.columns:
        return exact
    stem = name[: -len(extension_of(Path(name)))]
    starts = range(stem.rfind("/") + 1, len(stem))
    patterns = [infer_pattern([name]), *(f"{exact[:at]}{{person}}{exact[len(stem) :]}" for at in starts)]
    others = [path.relative_to(data).as_posix() for path in files_below(data, name.count("/") + 1)]
    alone = (
        each for each in patterns if "{person" in each and sum(fits(other, each) for other in others) == 1
    )
    return next(alone, f"{{person:1}}{exact[1:]}")


def _shared_channels(surveys: Sequence[Survey]) -> list[str]:
    return [
        short_name(name)
        for key, name in (surveys[0].usable if surveys else {}).items()
        if all(key in each.usable for each in surveys)
    ]


def _reading(read: dict[str, Survey], shared: list[str], table: str | None) -> Iterator[str]:
    surveys = list(read.values())
    if not surveys:
        return
    arrays: dict[str, object] = {}
    if not all(each.hz for each in surveys):
        arrays["hz"] = todo("the rate")
    elif rate := next(filter(None, (each.true_rate for each in surveys)), None):
        arrays["hz"] = todo(f"the file states another rate than its timestamps show, which is {rate:g}")
    if not all(each.names for each in surveys):
        arrays["channels"] = todo("a list of the channels’ names, in the file’s order")
    if any(each.needs_axes for each in surveys):
        arrays["axes"] = todo("a list of trials, channels and samples, in the array’s order")
    if arrays:
        yield pair("arrays", arrays)
    if "channels" not in arrays:
        unfit = defaultdict(list)
        for name, each in read.items():
            for channel, why in each.unfit.items():
                unfit[f"{short_name(channel)} {why}"].append(name)
        yield from (
            comment(f"{what} in {some(names, 3)}, so it is left out.") for what, names in unfit.items()
        )
        chosen = shared or todo(f"a list from {some(surveys[0].names, 40)}")
        yield pair("channels", chosen, "the electrodes that every recording has")
    if unit := next(filter(None, (each.likely_unit for each in surveys)), None):
        yield pair("unit", todo(f"the numbers cannot be in the unit that the file implies; {unit} fits best"))
    keys = max(surveys, key=lambda each: each.events.height).event_keys
    keys = keys | next((each.event_keys for each in surveys if "since" in each.event_keys), {})
    if table and all(each.fits_table for each in surveys):
        yield pair("events", {"table": table, **keys})
    elif keys:
        yield pair("events", keys)
    elif all(each.events.is_empty() for each in surveys):
        yield f"# {pair('events', {'table': '{person}_events.csv'}, 'if the events are in tables')}"
        if len(surveys[0].names) > len(surveys[0].brain):
            yield f"# {pair('events', {'channel': '…'}, 'if a channel or column holds them')}"


def _bids_credit(data: Path) -> dict[str, str]:
    try:
        given: Any = json.loads(read_text(data / "dataset_description.json"))
    except (InputError, ValueError):
        return {}
    keys = {"name": "Name", "license": "License", "attribution": "Authors", "ethics": "EthicsApprovals"}
    values = {key: given.get(field) or "" for key, field in keys.items()} if isinstance(given, dict) else {}
    texts = {
        key: (", ".join(map(str, value)) if isinstance(value, list) else str(value)).strip()
        for key, value in values.items()
    }
    # MNE-BIDS fills in "[Unspecified]".
    return {
        key: text
        for key, text in texts.items()
        if text.lower() != "n/a" and "unspecified" not in text.lower()
    }

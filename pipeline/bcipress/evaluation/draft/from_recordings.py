"""A study for a folder of recordings."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.draft.design import proposed_design
from bcipress.evaluation.draft.inference import infer_pattern
from bcipress.evaluation.draft.survey import Survey, survey
from bcipress.evaluation.draft.text import comment, credit, opening, pair, todo
from bcipress.evaluation.recordings.channels import short_name
from bcipress.evaluation.recordings.formats import extension_of
from bcipress.evaluation.tables.patterns import Found, fields_in, files_below, find_files, fits
from bcipress.files import read_text
from bcipress.prose import counted

MOST_OPENED = 300
_TABLE_ENDINGS = [
    f"{word}.{kind}" for word in ("_events", "-events", "_trials", "") for kind in ("tsv", "csv", "xlsx")
]


def draft_recordings(data: Path, names: Sequence[str], study_id: str, data_id: str) -> Iterator[str]:
    pattern = infer_pattern(names) if len(names) > 1 else _for_one(data, names[0])
    files = find_files(data, [pattern])
    ending = _table_ending(files)
    opened = names[:: -(-len(names) // MOST_OPENED)]
    tables = {file.name: file.path.with_name(_stem(file.path.name) + ending) for file in files if ending}
    surveys = {
        name: survey(data / name, tables.get(name)) for name in dict.fromkeys([*opened, files[0].name])
    }
    yield from _inventory(surveys, len(names))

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
    if left := [name for name in names if name not in {file.name for file in files}]:
        yield comment(f"It leaves out {some(left)}. To read those too, give a list of patterns.")

    yield from opening(study_id)
    yield from credit("[dataset]", data_id, _bids_credit(data))
    yield "\n[recordings]"
    yield pair("files", pattern, "each {field} becomes a column; check that {person} is one person")
    yield from _reading(data, read, _stem(pattern) + ending if ending else None)
    if (data / "participants.tsv").is_file():
        yield "# " + pair("tables", ["participants.tsv"], "adds its columns to each person’s trials")
    yield from proposed_design(files, read, people)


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


def _inventory(surveys: dict[str, Survey], total: int) -> Iterator[str]:
    sampled = f", of which {len(surveys)} were opened" if len(surveys) < total else ""
    yield comment(f"Found {counted(total, 'recording')}{sampled}:")
    alike = defaultdict(list)
    for name, each in surveys.items():
        alike[each.layout, each.events_from, each.trials is None].append(name)
    for (layout, origin, continuous), names in alike.items():
        own = [surveys[name] for name in names]
        yield comment(f"{some(names, 4) if len(alike) > 1 or len(names) == 1 else 'Each'}: {layout}", "  ")
        if own[0].problem:
            continue
        seconds = " to ".join(dict.fromkeys(f"{edge(each.seconds for each in own):g}" for edge in (min, max)))
        trials = counted(sum(each.trials or 0 for each in own), "trial")
        facts = (
            [f"{seconds} s long." if continuous else f"Already cut: {trials} of {seconds} s."]
            if own[0].seconds
            else []
        )
        events = pl.concat([each.events for each in own], how="diagonal_relaxed")
        if "event" in events.columns and events["event"].drop_nulls().len():
            counts = dict(events["event"].drop_nulls().value_counts().rows())
            facts.append(
                f"Events from {origin}: "
                f"{some((f'{name!r} × {counts[name]}' for name in naturally_sorted(counts)), 20)}."
            )
        elif continuous:
            facts.append("No events.")
        if unused := own[0].unused_events:
            facts.append(f"There are also events in {unused}.")
        if others := [name for name in events.columns if name not in ("onset", "duration", "event")]:
            facts.append(f"Columns: {some(others, 20)}.")
        yield comment(" ".join(facts), "    ")


def _reading(data: Path, read: dict[str, Survey], table: str | None) -> Iterator[str]:
    surveys = list(read.values())
    if not surveys:
        return
    if not all(each.names and each.hz for each in surveys):
        asked = {
            "hz": todo("the rate"),
            "channels": todo("a list of the channels’ names, in the array’s order"),
        }
        yield pair("arrays", asked)
    else:
        shared = [
            short_name(name)
            for key, name in surveys[0].usable.items()
            if all(key in each.usable for each in surveys)
        ]
        yield pair(
            "channels",
            shared or todo(f"a list from {some(surveys[0].names, 40)}"),
            "the EEG that every recording has",
        )
        if unit := surveys[0].likely_unit:
            yield pair(
                "unit", todo(f"the numbers cannot be in the unit that the file implies; {unit} fits best")
            )
    if table:
        yield pair("events", {"table": table}, 'if its times are not seconds, add unit = "samples"')
    elif surveys[0].event_keys:
        yield pair("events", surveys[0].event_keys)
    elif all(each.events.is_empty() for each in surveys):
        yield f"# {pair('events', {'table': '{person}_events.csv'}, 'if the events are in tables')}"


def _stem(name: str) -> str:
    return re.sub(r"(?i)([-_](i?eeg|raw|epo))?\.\w+(\.gz)?$", "", name)


def _table_ending(files: Sequence[Found]) -> str:
    """Return what follows each recording's own name in that of its table, where BIDS does not settle it."""
    for ending in _TABLE_ENDINGS:
        if all(file.path.with_name(_stem(file.path.name) + ending).is_file() for file in files):
            return (
                ""
                if ending == "_events.tsv" and files[0].path.name.startswith("sub-") and "/" in files[0].name
                else ending
            )
    return ""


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

"""What a draft says that it found."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from bcipress.errors import some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.draft.survey import Survey
from bcipress.evaluation.draft.text import comment
from bcipress.prose import counted


def inventory(surveys: dict[str, Survey], total: int) -> Iterator[str]:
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
                f"{some((f'{name[:40]!r} × {counts[name]}' for name in naturally_sorted(counts)), 20)}."
            )
        elif continuous:
            facts.append(
                f"{counted(events.height, 'event')} from {origin}." if events.height else "No events."
            )
        if gaps := sum(each.gaps for each in own):
            facts.append(f"Samples were lost in {counted(gaps, 'place')}, which no window will cross.")
        if unused := own[0].unused_events:
            facts.append(f"There are also events in {unused}.")
        if others := [name for name in events.columns if name not in ("onset", "duration", "event")]:
            facts.append(f"Columns: {some(others, 20)}.")
        yield comment(" ".join(facts), "    ")

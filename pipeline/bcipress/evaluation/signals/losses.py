"""What reading and cutting did to a study's trials, over all its recordings."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.signals.reduction import Reduced


def lost_by_class(recordings: Sequence[Reduced], classes: Sequence[str]) -> dict[str, int]:
    """Count the trials that were rejected or could not be cut."""
    lost = Counter[str | None]()
    for recording in recordings:
        for (_, name), count in recording.cut.lost.items():
            lost[name] += count
    return {name: lost[name] for name in classes} if any(lost[name] for name in classes) else {}


def heavy_losses(recordings: Sequence[Reduced]) -> Iterator[str]:
    """Name each person who lost most of their trials. This is for the terminal, never for a release."""
    lost, kept = Counter[str](), Counter[str]()
    for recording in recordings:
        kept.update(dict(recording.cut.rows.columns["person"].value_counts().rows()))
        for (person, _), count in recording.cut.lost.items():
            lost[person] += count
    for person in naturally_sorted(person for person in lost if lost[person] > kept[person]):
        total = lost[person] + kept[person]
        yield (
            f"Person {person!r} lost {lost[person]:,} of {total:,} trials, "
            "which were rejected or could not be cut."
        )


def reading_notes(recordings: Sequence[Reduced]) -> list[str]:
    """Return the method's sentences on how the signals were read and labelled, each once."""
    return list(dict.fromkeys(note for recording in recordings for note in recording.cut.notes))

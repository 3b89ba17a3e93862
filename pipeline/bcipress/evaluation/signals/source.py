"""The part of a study file that says where signals come from."""

from pathlib import Path

from bcipress.evaluation.signals.recording import Entry
from bcipress.evaluation.signals.steps import RecordingStep
from bcipress.settings import Settings


class SignalSource(Settings):
    """Mark a field `exclude=True` if it may hold a path or a person's id: the rest is published."""

    steps: list[RecordingStep] = []

    def entries(self, data: Path) -> list[Entry]:
        """Find the recordings, in natural order."""
        raise NotImplementedError

    def reading_key(self) -> str:
        """Return the settings that affect what `Entry.read` gives, and not which entries there are."""
        return repr(self)

    @property
    def simulated(self) -> bool:
        return False

"""The `[moabb]` table: one of MOABB's datasets, by name."""

import threading
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from bcipress.errors import InputError, raise_any, require_extra, some, suggest
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.core.setting_types import OneOrMore
from bcipress.evaluation.recordings.epochs import fingerprint_of
from bcipress.evaluation.recordings.events import Events
from bcipress.evaluation.recordings.files import Channels
from bcipress.evaluation.recordings.formats import quiet_mne
from bcipress.evaluation.recordings.from_mne import opened_from
from bcipress.evaluation.recordings.reading import recording_from
from bcipress.evaluation.signals.recording import Entry, Recording

_LOADING = threading.Lock()
_LATEST: dict[tuple[str, int], dict[tuple[str, str], Recording]] = {}
"""One person's runs. MOABB loads them together, and they are asked for one after another."""


class Moabb(Channels):
    dataset: str
    people: OneOrMore[int] = Field(default=[], exclude=True)
    options: dict[str, Any] = Field(default={}, exclude=True)

    @property
    def simulated(self) -> bool:
        return self.dataset.lower().startswith("fake")

    def reading_key(self) -> str:
        return self.model_dump_json(include={"channels", "unit"})

    def entries(self, data: Path) -> list[Entry]:
        """Load each person once here: only so does MOABB name their runs and show what they hold."""
        require_extra("moabb", "moabb", "[moabb]")
        known = self._dataset().subject_list
        raise_any(
            f"[moabb] people: {self.dataset} has no subject {person}. It has {some(known, 12)}."
            for person in self.people
            if person not in known
        )
        entries = []
        for person in sorted(set(self.people or known)):
            for (session, run), recording in self._runs(person).items():
                name = f"{self.dataset}, subject {person}, session {session}, run {run}"
                fields = {"person": str(person), "session": session, "run": run}
                entries.append(
                    Entry(name, fields, fingerprint_of(recording), partial(self._read, person, session, run))
                )
        if not entries:
            raise InputError(f"[moabb] dataset: no run of these subjects has any of {self.dataset}'s events.")
        return entries

    def _dataset(self) -> Any:
        import moabb.datasets
        from moabb.datasets.utils import dataset_list

        classes = {kind.__name__: kind for kind in [*dataset_list, moabb.datasets.FakeDataset]}
        name = self.dataset.replace("-", "_")
        if name not in classes:
            raise InputError(
                f"[moabb] dataset: MOABB has no dataset {self.dataset!r}. {suggest(name, classes)}"
            )
        try:
            return classes[name](**({"seed": 0} if self.simulated else {}) | self.options)
        except (TypeError, ValueError, AssertionError) as error:
            raise InputError(f"[moabb] options: {self.dataset} refuses them: {error}") from None

    def _read(self, person: int, session: str, run: str) -> Recording:
        return self._runs(person)[session, run]

    def _runs(self, person: int) -> dict[tuple[str, str], Recording]:
        key = repr(self), person
        with _LOADING:
            if key not in _LATEST:
                _LATEST.clear()
                _LATEST[key] = self._load(person)
            return _LATEST[key]

    def _load(self, person: int) -> dict[tuple[str, str], Recording]:
        dataset = self._dataset()
        try:
            with quiet_mne():
                sessions = dataset.get_data(subjects=[person])[person]
        except (AttributeError, ValueError, RuntimeError) as error:
            if "accept" not in str(error).lower():
                raise InputError(f"{self.dataset}: MOABB could not open subject {person}: {error}") from error
            raise InputError(
                f"[moabb] dataset: {self.dataset} is downloaded only if you accept its licence. "
                "Read the terms on "
                "its page in MOABB's documentation and, if you agree, add `options = { accept = true }`."
            ) from None
        except OSError as error:
            raise InputError(
                f"{self.dataset}: MOABB could not fetch or open subject {person}: {error}"
            ) from None
        runs = {}
        for session in naturally_sorted(sessions):
            for run in naturally_sorted(sessions[session]):
                opened = opened_from(sessions[session][run])
                # MOABB marks a run's trials, or else leaves it as it was and passes over it.
                if not opened.events["event"].is_in(list(dataset.event_id)).any():
                    continue
                opened = replace(opened, microvolts=dataset.unit_factor)
                try:
                    runs[session, run] = recording_from(opened, self.channels, self.unit, Events())
                except InputError as error:
                    raise InputError(
                        *(f"{self.dataset}, subject {person}: {cause}" for cause in error.problems)
                    ) from None
        return runs

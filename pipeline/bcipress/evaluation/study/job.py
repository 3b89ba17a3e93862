"""A checked study, with where its data lie and where its work is done."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from bcipress.errors import InputError, raise_any, suggest
from bcipress.evaluation.recordings.epochs import entries_from_epochs
from bcipress.evaluation.runtime.cache import Cache
from bcipress.evaluation.runtime.executor import Executor
from bcipress.evaluation.signals.recording import Entry
from bcipress.evaluation.study.checks import study_problems
from bcipress.evaluation.study.protocols import each_protocol
from bcipress.evaluation.study.settings import Study
from bcipress.files import private_folder

StrPath = str | PathLike[str]


@dataclass(frozen=True)
class Job:
    study: Study
    root: Path
    data: Path | None
    epochs: Any
    executor: Executor

    @classmethod
    def open(
        cls, given: StrPath | Mapping[str, Any], data: StrPath | None, root: StrPath, epochs: Any, **how: Any
    ) -> "Job":
        """`how` holds the executor's settings."""
        study = Study.read(given)
        problems = list(study_problems(study, has_epochs=epochs is not None))
        problems += [
            f"{folder}: this is a file. Give the folder that holds it."
            if Path(folder).exists()
            else f"{folder}: there is no such folder."
            for folder in (root, data)
            if folder and not Path(folder).is_dir()
        ]
        if how.get("jobs") == 0:
            problems.append("jobs cannot be 0. Give a number of processes, or -1 for one a core.")
        raise_any(problems)
        executor = Executor(Cache(private_folder(Path(root)) / "cache" / "evaluation"), **how)
        return cls(study, Path(root), Path(data) if data else None, epochs, executor)

    @property
    def protocols(self) -> list["Job"]:
        """Each is read, sealed and audited on its own."""
        return [replace(self, study=each) for each in each_protocol(self.study)]

    @contextmanager
    def naming(self, protocol: "Job") -> Iterator[None]:
        """A problem with a shared arm or contrast does not show in which protocol it came up."""
        try:
            yield
        except InputError as error:
            if not self.study.protocols:
                raise
            name = protocol.study.id.removeprefix(f"{self.study.id}-")
            problems = (f"{each} (In the protocol {name!r}.)" for each in error.problems)
            raise InputError(*problems) from error.__cause__

    def only(self, name: str) -> "Job":
        ids = [each.id for each in self.study.protocols]
        if name not in ids:
            raise InputError(f"{self.study.at()}: there is no protocol {name!r}. {suggest(name, ids)}")
        return self.protocols[ids.index(name)]

    @cached_property
    def folder(self) -> Path:
        """Where the study's files are looked for."""
        if self.data is None and (recordings := self.study.recordings) and self.study.dataset:
            return (
                recordings.fetch(private_folder(self.root) / "data" / self.study.dataset.id)
                or self.study.folder
            )
        return self.data or self.study.folder

    def entries(self) -> list[Entry]:
        return self._entries

    @cached_property
    def _entries(self) -> list[Entry]:
        if self.epochs is not None:
            return entries_from_epochs(self.epochs, self.study.recordings)
        assert self.study.signal_source
        return self.study.signal_source.entries(self.folder)

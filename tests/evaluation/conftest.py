import pytest

import bcipress
from bcipress import InputError


@pytest.fixture
def refusal():
    """Call something that must refuse its input, and return the message."""

    def message(call, *arguments, **options):
        with pytest.raises(InputError) as caught:
            call(*arguments, **options)
        return str(caught.value)

    return message


@pytest.fixture
def evaluate(tmp_path):
    """Evaluate a study that is given as its tables, on the files in `tmp_path`, and return its results."""
    root = tmp_path / ".site"
    root.mkdir()

    def run(data=tmp_path, epochs=None, **tables):
        credit = {"id": "example", "name": "Example", "license": "CC0-1.0", "attribution": "Example Lab"}
        study = {"id": "study", "title": "A study", "question": "Does it?", "dataset": credit} | tables
        study = {key: value for key, value in study.items() if value is not None}
        results = bcipress.evaluate(study, data, root=root, epochs=epochs, replace=True).release.results
        return results.get("study", results)

    run.root = root
    return run

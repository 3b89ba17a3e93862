import pytest


@pytest.fixture
def from_predictions(tmp_path, evaluate):
    def run(table, metrics="balanced_accuracy", study=None, **source):
        table.to_csv(tmp_path / "p.csv", index=False)
        source = {"files": "p.csv", "design": "within-person"} | source
        return evaluate(predictions=source, **{"scoring": {"metrics": metrics}} | (study or {}))

    return run


@pytest.fixture
def from_scores(tmp_path, evaluate):
    """Take a data frame, or the file's text."""

    def run(table, study=None, **source):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "s.csv").write_text(text, encoding="utf-8")
        source = {"files": "s.csv", "design": "cross-person", "metric": "accuracy"} | source
        return evaluate(scores={key: each for key, each in source.items() if each is not None}, **study or {})

    return run

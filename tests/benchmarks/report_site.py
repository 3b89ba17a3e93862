"""A site of simulated reports for timing the build, with the same work as the Astro site beside it.

There, each of N pages has 1,500 words, 8 interval figures of 3 to 8 rows, and 4 tables. Here each result also
gets a generated page, so N pages are N/2 releases, each with a topic page and a result page that both
have that content or more. Lists, dataset pages, Markdown copies, CSV files and feeds come on top, uncounted.
"""

import json
import random
import re
from pathlib import Path

WORDS = "person held out score interval control fold signal band power probe chance paired mean trial".split()  # noqa: SIM905
FIGURES, DATASETS = 8, 10
EDITED_PAGE = "/topics/p0/"


def make_site(folder, pages):
    folder = Path(folder)
    for name in ("site", "content/topics", "data/releases"):
        (folder / name).mkdir(parents=True)
    _write(folder / "site/site.toml", 'title = "Simulated reports"\nsearch = false\n')
    for index in range(pages // 2):
        rng = random.Random(index)
        _write(folder / f"data/releases/p{index}.json", json.dumps(_release(rng, index)))
        _write(folder / f"content/topics/p{index}.md", _topic(rng, index))


def edit(folder, step):
    """Change one number and one sentence, and return words that `EDITED_PAGE` holds only afterwards."""
    release_file, page = Path(folder, "data/releases/p0.json"), Path(folder, "content/topics/p0.md")
    release = json.loads(release_file.read_text(encoding="utf-8"))
    release["results"]["p0"]["arms"][0]["balanced_accuracy"] = _estimate(0.6 + step % 200 / 1000)
    _write(release_file, json.dumps(release))
    words = f"This is revision {step + 1}."
    _write(page, re.sub(r"This is revision \d+\.", words, page.read_text(encoding="utf-8")))
    return words


def _write(path, text):
    path.write_text(text, encoding="utf-8")


def _words(rng, count):
    return " ".join(rng.choices(WORDS, k=count)).capitalize() + "."


def _estimate(mean):
    return {"mean": round(mean, 6), "interval_95": [round(mean - 0.04, 6), round(mean + 0.04, 6)]}


def _release(rng, index):
    name, dataset = f"p{index}", f"d{index % DATASETS}"
    labels = [_words(rng, 8) for _ in range(8)]
    arms = [
        {
            "id": f"a{row}",
            "label": labels[row],
            "role": "control" if row == 2 else "decoder",
            "condition": f"c{figure}",
            "balanced_accuracy": _estimate(rng.uniform(0.48, 0.85)),
        }
        for figure in range(FIGURES)
        for row in range(rng.randint(3, 8))
    ]
    result = {
        "id": name,
        "title": f"Result {index}",
        "question": f"What does result {index} show?",
        "dataset": dataset,
        "cohort": {"id": name, "people": 20},
        "design": {"held_out": "a person left out of training", "description": _words(rng, 30)},
        "metrics": ["balanced_accuracy"],
        "chance": {"balanced_accuracy": 0.5},
        "conditions": [{"id": f"c{figure}", "label": f"Condition {figure}"} for figure in range(FIGURES)],
        "arms": arms,
        "uncertainty": {"method": "t", "description": _words(rng, 30)},
        # With the table of every score, these make the result page's four tables.
        "count_tables": [
            {
                "id": f"t{table}",
                "title": _words(rng, 4),
                "columns": ["What", "Trials"],
                "rows": [[_words(rng, 8), rng.randint(1, 5000)] for _ in range(3)],
            }
            for table in range(3)
        ],
        "method": [{"topic": f"Step {step}", "text": _words(rng, 180)} for step in range(8)],
    }
    return {
        "schema_version": "bcipress-release-v1",
        "release_id": name,
        "generated_at": "2026-01-01",
        "title": f"Release {index}",
        "question": result["question"],
        "origin": "simulated",
        "datasets": {
            dataset: {"name": f"Simulated set {dataset}", "license": "CC0", "attribution": "Example Lab"}
        },
        "results": {name: result},
    }


def _topic(rng, index):
    blocks = [f"# Report {index}", "This is revision 0."]
    for figure in range(FIGURES):
        number = f"{{score}}`p{index}/a0@c{figure}`"
        blocks += [f"## Result {figure}", f"{_words(rng, 90)} It scores **{number}**."]
        blocks += [f"```{{scores}} p{index}\n:condition: c{figure}\n```", _words(rng, 92)]
        if figure % 2:
            blocks.append(f"```{{table}} p{index}\n:condition: c{figure}\n```")
    return "\n\n".join(blocks) + "\n"

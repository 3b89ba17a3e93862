"""Run bcipress from this checkout. The first use makes .venv and installs what the command needs.

    python build.py                         build the site
    python build.py test [--all]            run the tests; --all adds every extra and the browser tests
    python build.py bench [NAME…] [--json]  run the benchmarks
    python build.py COMMAND …               any bcipress command, such as serve, evaluate or new

Add --help after a command for its options.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
RECORD = VENV / "bcipress-launcher.json"
UNFINISHED = {"unfinished": True}


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"bcipress needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__.replace("…", "..."), flush=True)
        if not is_ready(set()):
            return 0
    elif not arguments or (arguments[0].startswith("-") and arguments[0] != "--version"):
        arguments = ["build", *arguments]
    command, *options = arguments

    set_up(extras_for(command, options))
    os.environ["BCIPRESS_COMMAND"] = "python build.py"
    if command not in ("test", "bench"):
        return hand_over("bcipress", *arguments)
    os.chdir(ROOT)
    prepend("PATH", PYTHON.parent)
    if command == "test":
        return hand_over("pytest", "-n", "auto", "--maxprocesses", "4", *options)
    prepend("PYTHONPATH", ROOT / "tests")
    return hand_over("benchmarks", *options)


def extras_for(command: str, options: list[str]) -> set[str]:
    if command == "bench" or (command == "test" and "--all" in options):
        return {"test-all"}
    if command == "test":
        return {"test"}
    extras = set()
    if command in ("evaluate", "audit"):
        for option in options:
            if option.partition("=")[0] == "--scheduler":
                extras.add("cluster")
            elif option.lower().endswith(".toml"):
                extras |= extras_of_study(Path(option))
    return extras


def extras_of_study(path: Path) -> set[str]:
    try:
        study = read_toml(path)
    except (OSError, ValueError):
        return set()  # bcipress says what is wrong with the file
    kinds = [
        part.get("kind")
        for arm in tables(study.get("arms"))
        for part in tables(arm.get("features")) + tables(arm.get("model"))
    ]
    models = str([arm.get("model") for arm in tables(study.get("arms"))])
    needed = {
        "deep": "encoder" in kinds or "adapt" in kinds,
        "moabb": "'moabb." in models
        or any("moabb" in each for each in [study, *tables(study.get("protocols"))]),
        "riemann": "'pyriemann." in models,
    }
    return {extra for extra in needed if needed[extra]}


def tables(value: object) -> list[dict[str, Any]]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def set_up(extras: set[str]) -> None:
    """Make .venv hold this checkout and `extras`. Packages that a user added to it are kept."""
    if is_ready(extras):
        return
    record = read_record()
    # An interrupted first install may have left a package half written, which pip would take as whole.
    if record == UNFINISHED or not succeeds(PYTHON, "-c", ""):
        say(f"Making {VENV}. This happens once, and takes a minute or two.")
        if not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
            sys.exit(f"error: could not make {VENV}. On Debian or Ubuntu, install python3-venv first.")
        record = write_record(UNFINISHED)
    elif not succeeds(PYTHON, "-c", "import importlib.util as u; exit(not u.find_spec('pip'))"):
        succeeds(PYTHON, "-m", "ensurepip")
    wanted = f"[{','.join(sorted(extras))}]" if extras else ""
    say(f"Installing bcipress{wanted} and its dependencies into .venv.")
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".{wanted}"]
    if not succeeds(PYTHON, *install):
        sys.exit("error: pip could not install them; its reason is above. Run this again to retry.")
    kept = record["extras"] if record.get("made_for") == circumstances() else []
    write_record({"made_for": circumstances(), "extras": sorted({*kept, *with_included(extras)})})


def is_ready(extras: set[str]) -> bool:
    record = read_record()
    return record.get("made_for") == circumstances() and extras <= set(record["extras"]) and PYTHON.exists()


def circumstances() -> list[str]:
    """What an install depends on: where the checkout is, which Python it runs on, and what it asks for."""
    return [str(ROOT), str(PYTHON.resolve()), (ROOT / "pyproject.toml").read_text(encoding="utf-8")]


def with_included(extras: set[str]) -> set[str]:
    """Add the extras that these ask for, as in `bcipress[test,deep]`."""
    listed = read_toml(ROOT / "pyproject.toml")["project"]["optional-dependencies"]
    own = [each for extra in extras for each in listed[extra] if each.startswith("bcipress[")]
    return extras.union(*(each.removeprefix("bcipress[").rstrip("]").split(",") for each in own))


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def read_record() -> dict[str, Any]:
    try:
        return dict(json.loads(RECORD.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_record(record: dict[str, Any]) -> dict[str, Any]:
    RECORD.write_text(json.dumps(record), encoding="utf-8")
    return record


def succeeds(*command: str | Path) -> bool:
    import subprocess

    try:
        # Standard output belongs to the user's command, whose result may be piped into a file.
        return subprocess.call(command, cwd=ROOT, stdout=sys.stderr) == 0
    except OSError:
        return False


def hand_over(module: str, *arguments: str) -> int:
    # -P keeps the working directory off the import path, as the installed `bcipress` command does.
    command = [str(PYTHON), "-P", "-m", module, *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    import subprocess

    return subprocess.call(command)


def prepend(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)

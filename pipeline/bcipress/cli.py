"""Arguments and exit status. Each command imports what it needs, so that `--help` is instant."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bcipress import __version__
from bcipress.errors import AuditError, InputError

if TYPE_CHECKING:
    from bcipress.render.report.choice import Choice


def command_line() -> int:
    """Run `main` as a whole process. Its objects are mostly modules, so seeking garbage wastes time."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        # Tables hold a true minus sign, which a pipe in a Windows code page cannot encode.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    try:
        try:
            return _run(argv)
        finally:
            sys.stdout.flush()
    except OSError as error:
        return _report_system_error(error)


def _run(argv: Sequence[str] | None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except InputError as error:
        for problem in error.problems:
            print(f"error: {problem}", file=sys.stderr)
        return 2
    except AuditError as error:
        print("The check failed, and nothing was written.", *error.args, sep="\n", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _report_system_error(error: OSError) -> int:
    """Say in one line that a disk is full, say, or that the reader of a pipe has gone."""
    closed = isinstance(error, BrokenPipeError)
    cause = "the output was closed early" if closed else error.strerror or error
    where = f"{error.filename}: " if error.filename else ""
    with suppress(OSError):
        print(f"error: {where}{cause}. Files that were finished are kept.", file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python would try again at exit, and print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return 141 if closed else 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bcipress", description="From BCI recordings to a citable report.")
    parser.add_argument("--version", action="version", version=f"bcipress {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[argparse.Namespace], int | None], does: str
    ) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=does, description=does)
        added.set_defaults(run=run)
        if name not in ("new", "reproduce"):
            added.add_argument("--root", type=Path, default=Path(), metavar="DIR", help="the site's folder")
        return added

    build = command("build", _build, "Validate every release and render the site.")
    build.add_argument("--out", type=Path, metavar="DIR", help="where to write it (default: site/dist)")
    build.add_argument("--base-url", metavar="URL", help="the address at which it will be published")
    build.add_argument("--strict", action="store_true", help="treat warnings as errors")

    serve = command("serve", _serve, "Preview the site on 127.0.0.1, rebuilding on each save.")
    serve.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")

    evaluate = command("evaluate", _evaluate, "Run a study, print its table and write its release.")
    audit = command(
        "audit", _audit, "Replay and refit a study with separate code, and record what was checked."
    )
    for each in (evaluate, audit):
        each.add_argument("study", type=Path, metavar="STUDY", help="a study file")
        each.add_argument("--data", type=Path, metavar="DIR", help="where its files are (default: beside it)")
    evaluate.set_defaults(root=None)
    evaluate.add_argument("--replace", action="store_true", help="overwrite a release whose figures differ")
    evaluate.add_argument("--only", metavar="ID", help="try one of its [[protocols]], and write no release")
    where = evaluate.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=int, metavar="N", help="worker processes; -1 is one a core")
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler to run the tasks on")

    figure = command("figure", _figure, "Draw one labelled figure for a paper or a slide.")
    table = command("table", _table, "Write a result's table for a manuscript.")
    methods = command("methods", _methods, "Print a methods section, in running prose.")
    for each in (figure, table, methods):
        each.add_argument("result", metavar="ID", help="the id of a result, or of a study of several")
    figure.add_argument("--out", type=Path, required=True, metavar="FILE", help="an .svg, .png or .pdf file")
    table.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .tex, .md or .csv file")
    methods.add_argument("--out", type=Path, metavar="FILE", help="write it to a .txt, .md or .tex file")
    kind = figure.add_mutually_exclusive_group()
    kinds = "scores (the default), differences, {}curve; for a study, overview (its default), pooled, ranks"
    kind.add_argument("--kind", help=kinds.format("confusion, "))
    kind.add_argument(
        "--differences", action="store_const", dest="kind", const="differences", help="--kind differences"
    )
    table.add_argument("--kind", help=kinds.format(""))
    figure.add_argument("--metric", nargs=1, default=[], help="default: the result's primary metric")
    table.add_argument("--metric", nargs="+", default=[], help="default: all; for differences, the primary")
    for each in (figure, table):
        for flag in ("--arms", "--condition", "--contrasts"):
            each.add_argument(
                flag, nargs="+", default=[], metavar="ID", help="the ones to show, in this order"
            )
    figure.add_argument("--width", default="double", help="single, double (the default) or millimetres")
    figure.add_argument(
        "--bare", action="store_true", help="print the caption, and leave it out of the image"
    )

    rerun = command("reproduce", _reproduce, "Run a shared study again, and compare every figure.")
    rerun.add_argument("bundle", type=Path, metavar="BUNDLE", help="the download from a result's page")
    rerun.add_argument("--data", type=Path, metavar="DIR", help="where the study's data are")
    rerun.add_argument("--out", type=Path, metavar="DIR", help="where to unpack it (default: ID-rerun)")
    rerun.add_argument("--allow-code", action="store_true", help="run the code that the study has or names")
    rerun.add_argument("--jobs", type=int, metavar="N", help="worker processes; -1 is one a core")

    draft = command("draft", _draft, "Print a commented study file for some recordings or results.")
    draft.add_argument("path", type=Path, metavar="PATH", help="a folder or a file")
    draft.add_argument("--out", type=Path, metavar="FILE", help="write it to this new file")

    new = command("new", _new, "Start a site, with a simulated study and the GitHub Pages workflow.")
    new.add_argument("folder", type=Path, metavar="DIR")
    return parser


def _build(arguments: argparse.Namespace) -> None:
    from bcipress.render.site import build

    built = build(arguments.root, out=arguments.out, base_url=arguments.base_url, strict=arguments.strict)
    for warning in built.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    root = "" if arguments.root == Path() else f' --root "{arguments.root}"'
    print(f"Built {built.pages} pages. Open {(built.folder / 'index.html').resolve().as_uri()}")
    print(f"To preview as you write: {os.environ.get('BCIPRESS_COMMAND', 'bcipress')} serve{root}")


def _serve(arguments: argparse.Namespace) -> None:
    from bcipress.render.serve import serve

    serve(arguments.root, arguments.port)


def _evaluate(arguments: argparse.Namespace) -> None:
    from bcipress.api import evaluate
    from bcipress.files import site_folder
    from bcipress.terminal import print_evaluation, show_progress

    arguments.root, warning = site_folder(arguments.root)
    if warning:
        print(f"warning: {warning}", file=sys.stderr)
    options = {name: getattr(arguments, name) for name in ("root", "jobs", "scheduler", "replace", "only")}
    print_evaluation(evaluate(arguments.study, arguments.data, progress=show_progress, **options))


def _reproduce(arguments: argparse.Namespace) -> int:
    from bcipress.api import reproduce
    from bcipress.terminal import show_progress

    options = {name: getattr(arguments, name) for name in ("out", "allow_code", "jobs")}
    print(rerun := reproduce(arguments.bundle, arguments.data, progress=show_progress, **options))
    return 0 if rerun.agrees else 1


def _audit(arguments: argparse.Namespace) -> None:
    from bcipress.api import audit
    from bcipress.terminal import print_audit, show_progress

    print_audit(audit(arguments.study, arguments.data, root=arguments.root, progress=show_progress))


def _figure(arguments: argparse.Namespace) -> None:
    from bcipress.render.manuscript.figures import write_figure
    from bcipress.render.manuscript.request import find_subject

    out, bare = arguments.out, arguments.bare
    caption = write_figure(
        find_subject(arguments.root, arguments.result),
        out,
        arguments.kind,
        _choice(arguments),
        width=arguments.width,
        bare=bare,
    )
    # The caption alone goes to standard output, so that it can be saved to a file.
    print(f"Wrote {out}", file=sys.stderr if bare else sys.stdout)
    if bare:
        print(caption)


def _table(arguments: argparse.Namespace) -> None:
    from bcipress.render.manuscript.request import find_subject
    from bcipress.render.manuscript.tables import write_table

    write_table(
        find_subject(arguments.root, arguments.result), arguments.out, arguments.kind, _choice(arguments)
    )
    print(f"Wrote {arguments.out}")


def _methods(arguments: argparse.Namespace) -> None:
    from bcipress.render.benchmark.study import Benchmark
    from bcipress.render.manuscript.methods import methods_section, write_methods
    from bcipress.render.manuscript.request import find_subject
    from bcipress.render.manuscript.study_methods import study_methods

    subject = find_subject(arguments.root, arguments.result)
    paragraphs = study_methods(subject) if isinstance(subject, Benchmark) else methods_section(subject)
    if arguments.out:
        write_methods(paragraphs, arguments.out)
        print(f"Wrote {arguments.out}")
    else:
        print(*paragraphs, sep="\n\n")


def _choice(arguments: argparse.Namespace) -> "Choice":
    from bcipress.render.report.choice import Choice

    return Choice(
        arms=arguments.arms,
        conditions=arguments.condition,
        contrasts=arguments.contrasts,
        metrics=arguments.metric,
    )


def _draft(arguments: argparse.Namespace) -> None:
    from bcipress.evaluation.draft.command import draft_study, save_draft

    path, out, root = arguments.path, arguments.out, arguments.root
    print(save_draft(path, out, root) if out else draft_study(path, root=root).rstrip())


def _new(arguments: argparse.Namespace) -> None:
    from bcipress.scaffold import new_site, next_steps

    print(next_steps(arguments.folder, new_site(arguments.folder)))

"""A hash of the code that a task runs, so that the cache outlives edits to any other."""

import ast
import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

PACKAGE, FOLDER = "bcipress.evaluation.", Path(__file__).parents[1]
WORDING = ("describe", "wording", "credits")
"""Methods whose results go to pages, never into a task's result."""
Analysis = tuple[str, list[str]]


def code_key(modules: set[str], analysed: Callable[[bytes], Analysis]) -> str:
    """Hash some modules, and those that they import. `analysed` is `analyse`, perhaps cached."""
    hashes: dict[str, str] = {}
    while waiting := modules - hashes.keys():
        for module in waiting:
            path = FOLDER / f"{module.removeprefix(PACKAGE).replace('.', '/')}.py"
            hashes[module], imported = analysed(path.read_bytes()) if path.is_file() else ("", [])
            modules = {*modules, *(name for name in imported if name.startswith(PACKAGE))}
    return hashlib.sha256("".join(sorted(hashes.values())).encode()).hexdigest()


@cache
def analyse(source: bytes) -> Analysis:
    """Return a hash that leaves out comments, docstrings and messages, and what may be modules it imports."""
    tree, imported = ast.parse(source), set()
    for node in _statements(tree):
        if isinstance(node, ast.ImportFrom):
            imported |= {f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Raise):
            node.exc = None
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [inner for inner in node.body if not _is_wording(inner)]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), sorted(imported)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but it passes over expressions, which are most of a tree."""
    yield node
    for name in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, name, ()):
            yield from _statements(inner)


def _is_wording(node: ast.stmt) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or (isinstance(node, ast.FunctionDef) and node.name in WORDING)

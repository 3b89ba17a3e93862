"""Markdown that does not do what its author meant, and would be published without a word."""

import re
from collections.abc import Iterator

from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from bcipress.errors import InputError
from bcipress.render.content.directives import DIRECTIVES
from bcipress.render.content.roles import ROLES

Warnings = Iterator[tuple[int, str]]
"""Each with its distance in lines from the start of the text."""

_NAME = re.compile(r"\{([\w-]+)\}")
_IN_SHOWN_TEXT = {
    re.compile(r"\A#+\xa0"): "this is no heading, because a no-break space follows the #. Retype it.",
    re.compile(r"\[[^\[\]]*\]\([^()]* [^()]*\.[A-Za-z]\w+\)"): (
        "this link or image is shown as text, because its address holds a space. Write (<the address>)."
    ),
    re.compile(r"\$\$(?!\$)(?<!\$\$\$)|\$[^$]*\\[A-Za-z]+|\$ [^$]*[_^=][^$]* \$(?!\d)"): (
        "a formula is shown as text. Close it, with no space inside a single $ and no empty line inside $$."
    ),
}
_TEX_BRACKETS = re.compile(r"\\\([^\n]*?[\\^_=][^\n]*?\\\)|\\\[[^\]]*?(?:\\[A-Za-z]|[\^=])[^\]]*?\\\]")
_CODE_OR_FORMULA = re.compile(r"(`+).+?\1|(\$\$?)\S.*?\2", re.DOTALL)


def in_text(shown: str, source: str) -> Warnings:
    """Check a paragraph, as it is shown and as it was typed."""
    for pattern, warning in _IN_SHOWN_TEXT.items():
        if found := pattern.search(shown):
            yield _line_of(found), warning
    for found in _NAME.finditer(shown):
        if found[1] in ROLES:
            yield _line_of(found), f"{found[0]} is shown as text. Write {found[0]}`…`, with no space."
        elif found[1] in DIRECTIVES:
            yield _line_of(found), f"{found[0]} is shown as text. Write ```{found[0]} on a line of its own."
    if "\\" in source and (
        found := _TEX_BRACKETS.search(_CODE_OR_FORMULA.sub(lambda code: "\n" * code[0].count("\n"), source))
    ):
        yield (
            _line_of(found),
            "this is not read as a formula. Put it between $ signs, or $$ for a line of its own.",
        )


def in_code_span(token: Token) -> Warnings:
    if len(token.markup) >= 3 and (found := _NAME.match(token.content)) and found[1] in DIRECTIVES:
        yield 0, f"{found[0]} is shown as code. Put the closing ``` on the next line."


def in_fence(token: Token) -> Warnings:
    """Raise for a directive that is opened or closed wrongly. Ordinary code only gets a warning."""
    info, (start, end) = token.info.strip(), token.map or (0, 0)
    name, *rest = re.findall(r"[^\s{}]+", info) or [""]
    is_directive = bool(_NAME.match(info))
    if name in DIRECTIVES and not is_directive and (rest or "{" in info or "}" in info):
        meant = " ".join([f"{token.markup}{{{name}}}", *rest])
        raise InputError(f"the braces go around the directive's name alone. Write {meant}")
    opens_another = re.search(rf"(?m)^ {{0,3}}{token.markup}+ ?\{{([\w-]+)\}}", token.content)
    if opens_another and opens_another[1] in DIRECTIVES:
        cause = f"is not closed before {{{opens_another[1]}}}"
    elif (
        len(token.content.removesuffix("\n").split("\n")) == end - start - 1 and token.content
    ) or end - start == 1:
        cause = "is never closed"
    else:
        return
    if is_directive:
        raise InputError(f"{{{name}}} {cause}. End it with {token.markup} on a line of its own.")
    yield 0, f"this code block {cause}. End it with {token.markup} on a line of its own."


def in_table_row(source: str, columns: int) -> Warnings:
    cells = escapedSplit(source.lstrip("> \t").removeprefix("|"))
    if lost := "".join(cells[columns:]).strip():
        yield (
            0,
            f"this row has more cells than the table's head, so {lost!r} is left out. Write \\| for a bar.",
        )


def in_link_definitions(definitions: list[tuple[int, Token]], used: set[str]) -> Warnings:
    """A line such as `[1]: Smith2020` gives a link's address, and is not shown. Each comes with its line."""
    waiting = set(used)
    for line, token in definitions:
        if token.meta["id"] not in waiting:
            label = token.meta["label"]
            yield (
                line,
                f"this line is left out: no link uses it as an address. To show it, write \\[{label}].",
            )
        waiting.discard(token.meta["id"])


def in_plain_text(text: str, where: str) -> Warnings:
    """Check text that is not read as Markdown, such as a title."""
    if role := next((found for found in _NAME.finditer(text) if found[1] in ROLES), None):
        raise InputError(f"{where} is plain text, so {role[0]} is not filled in. Put it in the page's text.")
    if found := re.search(r"\$[^\s$\d][^$]*(?<=\S)\$(?!\w)|\[[@^][^\]]+\]", text):
        yield 0, f"{where} is plain text, so {found[0]} is shown as typed. Put it in the page's text."


def _line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start())

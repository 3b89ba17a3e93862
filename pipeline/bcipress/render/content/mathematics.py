"""TeX between dollar signs, as MathML."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.dollarmath.index import math_block_dollar, math_inline_dollar

from bcipress.prose import full_stop
from bcipress.render.content.context import PageContext
from bcipress.render.document.tree import Element, Formula, el

if TYPE_CHECKING:
    from math_core import LatexToMathML

_dollars = math_inline_dollar(allow_space=False, allow_digits=False, allow_double=True)
# A price and a later dollar sign: "$5 an hour (in US$)", "$5 ($x$)" or "$5, see `a$b`".
_NO_FORMULA = re.compile(r"^\$\d[\d.,]*\s+[A-Za-z]{2,}\s|[(/]\$$|`")
# TeX would drop the rest of the line. Only a formula of several lines can have a comment.
_PERCENT = {False: re.compile(r"(?<!\\)%"), True: re.compile(r"(?<=\d)%")}


def mathematics_plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("escape", "math_inline", _formula)
    parser.block.ruler.before("fence", "math_block", math_block_dollar(allow_labels=False))


def _formula(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if not _dollars(state, True):
        return False
    found, state.pos = state.src[start : state.pos], start
    return not _NO_FORMULA.search(found) and _dollars(state, silent)


class Formulas:
    """One page's formulas, which share their macros and the numbers of their equations."""

    def __init__(self, context: PageContext) -> None:
        self.context = context
        self._made: list[tuple[int, Formula, str, bool]] = []

    @cached_property
    def _converter(self) -> "LatexToMathML":
        from math_core import LatexToMathML

        return LatexToMathML(
            fancy_error=False, global_group=True, allow_unreliable_rendering=True, id_prefix="equation-"
        )

    def formula(self, tex: str, line: int, *, display: bool, block: bool = False) -> Element:
        from math_core import LatexError

        source = f"$${tex}$$" if display else f"${tex}$"
        tex = _PERCENT["\n" in tex].sub(r"\\%", tex)
        try:
            self._converter.convert_with_global_state(tex, displaystyle=display)
        except LatexError as error:
            cause = full_stop(re.sub(r"^[\d:]+ ", "", str(error)))
            self.context.warn(line, f"a formula is shown as text. {cause} For a dollar sign, write \\$.")
            return el("p" if block else "", el("code", source))
        # A wide equation scrolls, which a keyboard must be able to do too.
        attributes = {"class": "equation", "tabindex": "0"} if display else {}
        formula = Formula("div" if block else "span", [source], attributes)
        self._made.append((line, formula, tex, display))
        return formula

    def finish(self) -> None:
        """Convert all at once, so that a formula can refer to a later one."""
        if not self._made:
            return
        converted = self._converter.convert_all([(tex, display) for _, _, tex, display in self._made])
        for (line, formula, tex, _), mathml in zip(self._made, converted, strict=True):
            formula.mathml = _without_inner_links(mathml)
            if "??" in mathml and "??" not in tex:
                self.context.warn(line, "this formula refers to a \\label that no equation of the page has.")


def _without_inner_links(mathml: str) -> str:
    """A screen reader takes a formula as one thing, and cannot reach a link inside it."""
    if alone := re.fullmatch(r"<math><mtext>(<a [^<]*</a>)</mtext></math>", mathml):
        return alone[1]
    return re.sub(r"</?a\b[^>]*>", "", mathml)

"""Text as LaTeX, for tables and BibTeX."""

import re
import unicodedata

_SPECIAL = {character: f"\\{character}" for character in "#$%&_"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    # BibTeX counts even an escaped brace.
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "−": r"\ensuremath{-}",
    # The signs of a matrix of scores, drawn with no package.
    "▲": r"\ensuremath{\bigtriangleup}",
    "▼": r"\ensuremath{\bigtriangledown}",
    "○": r"\ensuremath{\circ}",
    "■": r"\,\rule{0.5em}{0.5em}",
    "□": r"\,{\fboxsep=0pt\fbox{\phantom{\rule{0.45em}{0.45em}}}}",
}
# After a line break, LaTeX would read a star or a bracket as an option. Hyphens would join into a dash.
_GROUPED = re.compile(r"^[*\[]|-(?=-)")


def escape(text: str) -> str:
    """Keep text from being read as commands. A script such as Chinese is left as it is."""
    line = unicodedata.normalize("NFC", " ".join(text.split()))
    return _GROUPED.sub(r"{\g<0>}", "".join(map(_character, line)))


def _character(character: str) -> str:
    if character.isascii() or character in _SPECIAL:
        return _SPECIAL.get(character, character if character.isprintable() else "")
    if character <= "ſ" or character in "‘’“”–—":
        return character
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    # pdfLaTeX has Greek letters and most symbols in its mathematical fonts alone.
    command: str = get_builtin_uni2latex_dict().get(ord(character), "")
    return command if command.startswith(r"\ensuremath") else character

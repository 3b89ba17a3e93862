"""The works in a site's BibTeX files, which are read only once a page cites one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any
from urllib.parse import quote

from bcipress.errors import collected, raise_any
from bcipress.prose import full_stop, series
from bcipress.render.document.tree import Content, Node, el, joined, link
from bcipress.render.inputs import InputFile

MOST_AUTHORS = 10
_MONTHS = "january february march april june july august sept september october november december"
_SYMBOLS = {"textless": "<", "textgreater": ">", "textbar": "|", "textbraceleft": "{", "textbraceright": "}"}
_STYLES = (
    "em it bf rm sc tt itshape bfseries texttt textsf textup textnormal textsubscript textsuperscript mbox "
    "relax protect mkbibemph mkbibquote left right"
)
_VENUES = ("journal", "journaltitle", "booktitle")
_PUBLISHERS = ("publisher", "school", "institution", "organization", "howpublished")


class Bibliography:
    def __init__(self, files: Sequence[InputFile] = ()) -> None:
        self.files = files
        self.problems: list[str] = []
        """Found once the files are read."""

    @cached_property
    def entries(self) -> Mapping[str, Any]:
        entries, homes = {}, dict[str, InputFile]()
        for file in self.files:
            with collected(self.problems):
                for key, entry in _parsed(file).items():
                    if (home := homes.setdefault(key, file)) is not file:
                        self.problems.append(
                            f"{file.path}: the key {key!r} is also in {home.path}. Remove one."
                        )
                    entries[key] = entry
        return entries

    def reference(self, key: str) -> list[Node]:
        """Give the authors, year, title, venue and address of a work."""
        entry = self.entries[key]
        sources = [self.entries.get(entry.fields.get("crossref")), entry]
        fields = {name.lower(): text for each in sources if each for name, text in each.fields.items()}

        def first(*names: str) -> str:
            return next((_text(fields[name]) for name in names if fields.get(name)), "")

        names = _names(entry.persons.get("author") or entry.persons.get("editor") or [])
        year, venue = first("year") or first("date")[:4], first(*_VENUES)
        issue = first("number", "issue")
        volume = first("volume") + (f"({issue})" if issue else "")
        preprint = f"{first('archiveprefix', 'eprinttype')} {first('eprint')}".strip() * (not venue)
        pages = re.sub("(?<=\\d)-(?=\\d)", "–", first("pages"))
        publisher = "" if entry.type == "article" and venue else first(*_PUBLISHERS)
        where = joined(", ", [venue and el("em", venue), volume, pages, publisher, preprint])
        lead = f"{names} ({year})" if names and year else names or year
        parts: list[Content] = [
            *(text and full_stop(text) for text in (lead, first("title"))),
            where and [where, "."],
            first("note") and full_stop(first("note")),
            _address(fields),
        ]
        return joined(" ", parts) or [key]


def _parsed(file: InputFile) -> Mapping[str, Any]:
    from pybtex.database.input.bibtex import Parser, month_names
    from pybtex.errors import capture

    # Reference managers write months in full, without quotes. A line that starts with % is a comment.
    months = month_names | {name: name for name in _MONTHS.split()}
    text = re.sub(r"(?m)^[ \t]*%.*", "", file.text)
    with capture() as errors:
        entries: Mapping[str, Any] = Parser(macros=months).parse_string(text).entries
    raise_any(_problem(file, error) for error in errors)
    return entries


def _problem(file: InputFile, error: Exception) -> str:
    line = f":{number}" if (number := getattr(error, "lineno", None)) else ""
    cause = re.sub(r" in line \d+", "", str(error))
    return f"{file.path}{line}: this is not valid BibTeX: {full_stop(cause)}"


def _names(people: Sequence[Any]) -> str:
    names = [", ".join(filter(None, _name_parts(person))) for person in people]
    if names[-1:] == ["others"] or len(names) > MOST_AUTHORS:
        return f"{'; '.join(names[:-1][:MOST_AUTHORS])} et al."
    return "; ".join(names) if len(names) > 2 else series(names or [""])


def _name_parts(person: Any) -> Iterator[str]:
    yield _text(" ".join(person.prelast_names + person.last_names))
    given = _text(" ".join(person.first_names + person.middle_names))
    yield re.sub(r"([^\W\d])[^\s.-]*\.?", r"\1.", given)
    yield _text(" ".join(person.lineage_names))


def _address(fields: Mapping[str, str]) -> Content:
    doi, url = (re.sub(r"[\\{}]", "", fields.get(name, "")) for name in ("doi", "url"))
    if doi := re.sub(r"(?i)^(https?://(dx\.)?doi\.org/|doi:\s*)", "", doi):
        return link(f"https://doi.org/{quote(doi)}", f"doi:{doi}")
    return link(url if re.match("https?://", url) else None, url) if url else None


def _text(tex: str) -> str:
    # Exported files often leave these bare, and LaTeX would take the rest of the line for a comment.
    bare = "%&$" if len(re.findall(r"(?<!\\)\$", tex)) % 2 else "%&"
    guarded = re.sub(rf"(?<!\\)[{bare}]", r"\\\g<0>", tex)
    try:
        return " ".join(_converter().latex_to_text(guarded).split())
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        # pylatexenc fails in these ways on \href, and on a command that lacks its arguments.
        return tex


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

    known = get_default_latex_context_db()
    symbols = [MacroTextSpec(name, text) for name, text in _SYMBOLS.items()]
    styles = [MacroTextSpec(name, discard=False) for name in _STYLES.split()]
    known.add_context_category("more", macros=symbols + styles)
    # By default, a command that it does not know would vanish.
    known.set_unknown_macro_spec(MacroTextSpec("", lambda node: node.latex_verbatim()))
    return LatexNodes2Text(known)

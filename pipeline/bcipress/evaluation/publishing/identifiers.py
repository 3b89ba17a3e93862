"""People's ids and a computer's paths, found in text. An id such as 1 or P3 is also an ordinary word."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bcipress.evaluation.core.names import person_key

_ADDRESS_OR_HASH = re.compile(r"https?://\S+|\b10\.\d{4,}/\S+|\b[0-9a-f]{32,}\b")
_PATH = re.compile(
    r"""(?:^|(?<=[\s"'“‘`=(\[,:]))
    (?: ~(?!\d)\w*[/\\] | \.\.[/\\] | [A-Za-z]:[/\\](?=[\w\\]) | \\{2,}[\w.-]+\\ | file:/ | /{3,}
      # Not a page of the site, and not a sound of speech such as /iy/.
      | /(?!(?:results|topics|datasets)/[\w-]+/(?![\w.]))[\w.-]+(?:/(?=[\w.])|\.[a-z])
      | ^/\w[\w .-]{2,}(?:$|/\w|(?<=[\w.-]{5})/$) )
    [^\s"'”’`,;)\]]*(?<!\.)""",
    re.VERBOSE,
)
# Electrodes, evoked potentials, parts of the cortex, norms and scores.
_TERM = re.compile(r"(?i)(fp|af|f[tc]?|tp?|cp?|po?|[oimn])(10|[1-9])|[pn][1-9]\d0|p3[ab]|p50|[aslrv][12]")
_WORD = re.compile(r"[^\W_]*")
_NUMBERED = re.compile(r"(?<![^\W_])(?:[Ss](?=0)|[Pp])(\d{2,})(?!\d)")
_ANY_PERSON = re.compile(r"(?i)\b(an?|any|by|each|every|new|one|per|same|that|the|this|\d+) $")
_COUNTED = (
    r"(?![.,]?\d|-\w|%| (?:hz|m?s|min|seconds?|trials?|folds?|times|runs?|sessions?|windows?)\b"
    r"|(?: ?(?:–|-|to|and|±) ?[\d.]+)? (?:years?|months?)\b)"
)
_SUPPLEMENT = re.compile(r"(?i)\b(?:table|figure|fig\.|section|appendix|movie)s? S\d+\b")


class Found(NamedTuple):
    what: str
    """A phrase for messages."""
    start: int
    end: int


class Identifiers:
    def __init__(self, people: Iterable[str], units: Iterable[str] = ()) -> None:
        ids = set(people)
        words = "|".join(
            map(re.escape, ["subject", "subj", "sub", "participant", "person", "patient", *units])
        )
        self._keys = set(map(person_key, ids))
        alone = filter(None, map(_pattern_of, sorted(ids, key=lambda name: (-len(name), name))))
        self._alone = re.compile("|".join(alone) or "(?!)")
        self._named = re.compile(
            rf"(?i)(?<![^\W_])(?<!\w-)(?:{words})s?"
            rf"(?: ?[_#-]|[ ]|(?=\d))(?!(?-i:a)\b)(\d+|[^\W_]+\b){_COUNTED}"
        )

    def is_id(self, text: str) -> bool:
        return person_key(text) in self._keys

    def find(self, text: str) -> list[Found]:
        """Return each id and path in order, with no two overlapping."""
        for harmless in (_ADDRESS_OR_HASH, _SUPPLEMENT):
            text = harmless.sub(lambda match: " " * len(match[0]), text)
        paths = [Found("a path", *match.span()) for match in _PATH.finditer(text)]
        ids = [Found("a person's id", *span) for span in self._ids(text)]
        found: list[Found] = []
        for each in sorted(paths + ids, key=lambda each: (each.start, -each.end)):
            if not found or each.start >= found[-1].end:
                found.append(each)
        return found

    def _ids(self, text: str) -> Iterator[tuple[int, int]]:
        numbered = (match for match in _NUMBERED.finditer(text) if self.is_id(match[1]))
        for match in (*self._alone.finditer(text), *numbered):
            rest = _WORD.match(text, match.end())
            if not _TERM.fullmatch(text, match.start(), end := rest.end() if rest else match.end()):
                yield match.start(), end
        for match in self._named.finditer(text):
            if self.is_id(match[1]) and not _ANY_PERSON.search(text[: match.start()][-12:]):
                yield match.span()


def _pattern_of(name: str) -> str | None:
    """Return what finds an id with no word such as "subject" before it, if the id is unusual enough."""
    letters, digits = any(map(str.isalpha, name)), any(map(str.isdigit, name))
    literal, start = re.escape(name), r"(?<![^\W_])"
    if letters and digits:
        if len(name) == 2:
            return rf"{start}{literal}(?![\dA-Z])"
        start = start if len(name) == 3 else r"(?<!\d)" * name[0].isdigit()
        return rf"{start}(?i:{literal})" + r"(?!\d)" * name[-1].isdigit()
    if not name.isascii() and letters and len(name) > 1:
        return literal if name.lower() == name.upper() else rf"{start}(?i:{literal})(?![^\W_])"
    # A number of seven digits is a record's number, and no count of trials.
    return rf"{start}(?<!\d\.)(?i:{literal})(?![^\W_])" if len(name) >= (4 if letters else 7) else None

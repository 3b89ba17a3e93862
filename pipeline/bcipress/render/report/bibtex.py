"""One BibTeX entry, in which users' text stays text."""

from collections.abc import Mapping, Sequence

from bcipress.render.document.latex import escape
from bcipress.render.settings import Author


def entry(
    key: str, authors: Sequence[Author], texts: Mapping[str, str], verbatim: Mapping[str, str | None]
) -> str:
    """Texts get braces of their own, so that no style changes the case of a name such as LaBraM."""
    fields = {"author": " and ".join(map(_name, authors))}
    fields |= {name: f"{{{escape(text)}}}" for name, text in texts.items() if text}
    fields |= {name: text for name, text in verbatim.items() if text}
    return "\n".join([f"@misc{{{key},", *(f"  {name} = {{{text}}}," for name, text in fields.items()), "}"])


def _name(author: Author) -> str:
    if author.name or not (author.given and author.family):
        return f"{{{escape(author.full_name)}}}"
    # Braces around given names would cost all but the first their initials.
    given = (
        f"{{{word}}}" if word.lower() == "and" or "," in word else word
        for word in escape(author.given).split()
    )
    return f"{{{escape(author.family)}}}, {' '.join(given)}"

"""Code, coloured by Pygments."""

from itertools import groupby

from bcipress.render.document.tree import Content, Element, el

# The first that fits gives a token its CSS class.
_KINDS = {
    "Comment": "comment",
    "Generic.Prompt": "comment",
    "Generic.Deleted": "literal",
    "Generic.Inserted": "string",
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Literal.String": "string",
    "Literal": "literal",
    "Name.Builtin": "name",
    "Name.Class": "name",
    "Name.Function": "name",
    "Name.Tag": "name",
}


def code_block(code: str, language: str) -> Element:
    content = _coloured(code, language) if language else code
    return el("pre", el("code", content, kind=language and f"language-{language}"), tabindex="0")


def _coloured(code: str, language: str) -> Content:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        tokens = list(get_lexer_by_name(language, stripnl=False, ensurenl=False).get_tokens(code))
    except ClassNotFound:
        return code
    # A few lexers drop or rewrite what they do not understand.
    if "".join(text for _, text in tokens) != code:
        return code
    runs = groupby(tokens, lambda token: _kind(str(token[0]).removeprefix("Token.")))
    return [el("span" if kind else "", "".join(text for _, text in run), kind=kind) for kind, run in runs]


def _kind(token: str) -> str | None:
    return next((f"code-{kind}" for start, kind in _KINDS.items() if token.startswith(start)), None)

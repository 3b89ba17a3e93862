"""A page's address, and the settings between the `---` lines at its top."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import BeforeValidator, Field, ValidationError

from bcipress.errors import InputError, raise_any
from bcipress.release.fields import Text
from bcipress.render.document.links import address_of
from bcipress.render.inputs import InputFile
from bcipress.settings import Settings

MOST_DECIMALS = 9
_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"\s*# +(.+?)(?: +#+)? *(?:\n|\Z)")
_WORDING = ("title", "description", "keywords")
# As in "run #3" or "run # 3". A comment has a space and then a word.
_NUMBER_SIGN = re.compile(r"[ \t]+#(?:\S| \d)")
# The base loader reads every value as text, so that a title such as "No" or "1.10" stays as it is.
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def _at_commas(given: object) -> object:
    return [word.strip() for word in given.split(",") if word.strip()] if isinstance(given, str) else given


class FrontMatter(Settings):
    title: Text | None = None
    description: Text | None = None
    keywords: Annotated[list[Text], BeforeValidator(_at_commas)] = []
    group: Text | None = None
    order: int = 0
    related: list[Text] | None = None
    decimals: dict[Text, Annotated[int, Field(ge=0, le=MOST_DECIMALS)]] = {}


@dataclass(frozen=True)
class Header:
    address: str
    title: str
    settings: FrontMatter
    lines: dict[str, int]
    """Of each key."""
    length: int
    """How many lines come before the body."""

    @property
    def is_topic(self) -> bool:
        return self.address.startswith("/topics/")


def page_address(name: str) -> str:
    """Return the address of a Markdown file, given its path under `content/`."""
    return address_of(f"/{name[:-3]}".removesuffix("/index")[1:] + "/").replace("//", "/")


def read_header(name: str, source: InputFile) -> Header:
    text = source.text
    end, lines, given = 0, dict[str, int](), dict[str, object]()
    if block := _BLOCK.match(text):
        end, first = block.end(), text.count("\n", 0, max(block.start(1), 0)) + 1
        given, lines = _load(block[1] or "", source.path, first)
    elif text.lstrip().startswith("---"):
        raise InputError(f"{source.path}:1: the front matter has no closing line. End it with ---.")
    try:
        settings = FrontMatter.model_validate(given)
    except ValidationError as error:
        raise InputError(*_problems(error, source.path, lines)) from None
    title = settings.title
    if (opening := _TITLE.match(text, end)) and title in (None, opening[1]):
        title, end = opening[1], opening.end()
    if not title and page_address(name) != "/":
        raise InputError(
            f"{source.path}:1: the page has no title. Start it with `# A title`, or give `title:`."
        )
    length = text.count("\n", 0, end) + (0 < end == len(text))
    return Header(page_address(name), title or "", settings, lines, length)


def _load(text: str, path: Path, first: int) -> tuple[dict[str, object], dict[str, int]]:
    try:
        tree, given = yaml.compose(text, _Loader), yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        raise InputError(
            f"{path}:{first + (mark.line if mark else 0)}: the front matter is not valid YAML: {cause}. "
            "Put quotes around a value that holds a colon or starts with a symbol."
        ) from None
    if not isinstance(given, dict | None):
        raise InputError(f"{path}:{first}: front matter is a list of `key: value` lines.")
    keys = [(str(key.value), first + key.start_mark.line) for key, _ in tree.value] if tree else []
    lines = dict(keys)
    raise_any(
        f"{path}:{lines[key]}: {key}: this key is given twice." for key, line in keys if lines[key] != line
    )
    raise_any(
        f"{path}:{first + value.end_mark.line}: {key.value}: YAML takes the # for a comment, so the rest of "
        "the line would be lost. Put quotes around the value."
        for key, value in (tree.value if tree else ())
        if key.value in _WORDING and _NUMBER_SIGN.match(text, value.end_mark.index) and not _is_closed(value)
    )
    return {key: value for key, value in (given or {}).items() if value != ""}, lines


def _is_closed(value: yaml.Node) -> bool:
    """Whether quotes or brackets show where a value ends."""
    return not isinstance(value, yaml.ScalarNode) or bool(value.style)


def _problems(error: ValidationError, path: Path, lines: dict[str, int]) -> Iterator[str]:
    for detail in error.errors():
        key = ".".join(map(str, detail["loc"]))
        yield f"{path}:{lines.get(str(detail['loc'][0]), 1)}: {key}: {detail['msg']}"

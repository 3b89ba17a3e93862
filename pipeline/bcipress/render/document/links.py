"""Site addresses, such as `/results/eegmat/#limits`, and how a page links to them."""

import posixpath
import re
from functools import lru_cache
from urllib.parse import quote, unquote

NOT_FOUND = "/404.html"
WEB_IMAGE = re.compile(r"(?i)\.(?:a?png|avif|bmp|gif|ico|jfif|jpe?g|svg|webp)$")


def is_internal(href: str) -> bool:
    return href.startswith("/") and not href.startswith("//")


def address_of(path: str) -> str:
    """Return the address of a file of the output."""
    return "/" + quote(path)


def file_at(address: str) -> str:
    """Return the file of the output that answers at an address."""
    path = unquote(address.partition("#")[0].partition("?")[0]).removeprefix("/")
    return f"{path}index.html" if not path or path.endswith("/") else path


def copy_of(address: str) -> str:
    """Return the address of a page's Markdown copy."""
    return f"{address}index.md" if address.endswith("/") else address.removesuffix(".html") + ".md"


def href_from(page: str, target: str, base: str | None = None) -> str:
    """Link to `target` from `page`: under `base` if there is one, and otherwise relatively."""
    if not is_internal(target):
        return target
    if target.startswith(f"{page}#"):
        return target.removeprefix(page)
    if base:
        return base + target[1:]
    return _to_root(page) + target[1:] or "./"


@lru_cache(maxsize=64)
def _to_root(page: str) -> str:
    return "../" * posixpath.dirname(page).rstrip("/").count("/")

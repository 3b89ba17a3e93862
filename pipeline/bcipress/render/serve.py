"""The preview: a copy of the site on loopback, rebuilt and reloaded on each save."""

import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import MimeTypes
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

from bcipress.errors import InputError
from bcipress.files import private_folder
from bcipress.render.document.links import NOT_FOUND, file_at
from bcipress.render.pages.service import PREVIEW
from bcipress.render.settings import require_site
from bcipress.render.site import build
from bcipress.render.watching import saves

CHANGES = "/.bcipress-changes"
INDEX_AFTER_SECONDS = 3
_TYPES = MimeTypes().types_map[True] | {
    ".md": "text/markdown",
    ".cff": "text/plain",
    ".js": "text/javascript",
}
# The server holds each request until the next build, and the page then reloads. A page that is missing for
# a while is too short to hold the reader's place, so the place is stored.
_RELOAD = """<script>(async () => {{
  const place = "bcipress-scroll:" + location.pathname, found = {found};
  if (found) addEventListener("load", () => {{
    if (sessionStorage[place]) scrollTo(0, sessionStorage[place]);
    delete sessionStorage[place];
    setTimeout(() => history.scrollRestoration = "auto", 500);
  }});
  for (;;) {{
    const answer = await fetch("{changes}?since={version}").catch(() => null);
    if (answer?.status === 200) break;
    if (!answer?.ok) await new Promise((resume) => setTimeout(resume, 1000));
  }}
  if (found) sessionStorage[place] ??= scrollY;
  history.scrollRestoration = "manual";
  location.reload();
}})()</script>"""
_BANNER = """<div role="alert" style="position:fixed;inset:auto 0 0;z-index:9;max-height:50vh;overflow:auto;\
padding:1rem 1.5rem;background:{colour};color:#fff;font:15px/1.5 system-ui,sans-serif;white-space:pre-wrap">\
<button onclick="this.parentNode.remove()" style="float:right;margin-left:1rem;font:inherit">Close</button>\
<strong>{head}</strong>\n{lines}</div>"""


class Preview:
    def __init__(self, root: Path) -> None:
        self.root, self.folder = root, private_folder(root) / "preview"
        self.address, self.base_path, self.banner, self.version = PREVIEW, "/", "", ""
        self.built = threading.Condition()
        self._unindexed = False
        self._build = partial(build, root, out=self.folder, cache_name="preview")

    def rebuild(self) -> None:
        with self.built:
            try:
                built = self._build(search_index=False)
                self.base_path, self._unindexed = built.settings.base_path, built.settings.search
                self._report(
                    "warning", "These warnings would stop a strict build.", "#6b4400", built.warnings
                )
            except Exception as error:
                said = str(error) if isinstance(error, InputError | OSError) else traceback.format_exc()
                problems = list(getattr(error, "problems", [said]))
                self._report(
                    "error", "The site was not rebuilt. Fix this and save again.", "#8f1d1d", problems
                )
            else:
                print(f"Built {built.pages} pages.", flush=True)
            self.version = uuid4().hex
            self.built.notify_all()

    def index(self) -> None:
        """Add the search index, if the last build left it out."""
        with self.built:
            if self._unindexed:
                self._unindexed = False
                try:
                    self._build()
                except (InputError, OSError) as error:
                    print(f"error: {error}", file=sys.stderr, flush=True)

    def follow(self, stop: threading.Event) -> None:
        """Build now, and again after each save."""
        built_at = 0.0
        for saved in saves(self.root, stop):
            if saved:
                self.rebuild()
                built_at = time.monotonic()
            elif time.monotonic() - built_at > INDEX_AFTER_SECONDS:
                self.index()

    def _report(self, kind: str, head: str, colour: str, lines: list[str]) -> None:
        for line in lines:
            print(f"{kind}: {line}", file=sys.stderr, flush=True)
        self.banner = (
            _BANNER.format(colour=colour, head=head, lines=escape("\n".join(lines))) if lines else ""
        )


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, preview: Preview, *given: object) -> None:
        self.preview = preview
        super().__init__(*given)  # type: ignore[arg-type]

    def do_GET(self) -> None:
        preview, url = self.preview, urlsplit(self.path)
        # Another site's page could reach a draft by pointing its own host name at loopback.
        if self.headers.get("Host", "localhost").partition(":")[0] not in ("127.0.0.1", "localhost"):
            return self._send(
                HTTPStatus.FORBIDDEN, b"Open the preview at 127.0.0.1 or localhost.", "text/plain"
            )
        with preview.built:
            preview.built.wait_for(lambda: preview.version)
            if url.path == CHANGES:
                changed = preview.built.wait_for(
                    lambda: [preview.version] != parse_qs(url.query).get("since"), 20
                )
                answer = HTTPStatus.OK if changed else HTTPStatus.NO_CONTENT, b"", "text/plain"
            else:
                answer = self._answer(url.path)
        return self._send(*answer)

    do_HEAD = do_GET

    def _answer(self, address: str) -> tuple[HTTPStatus, bytes, str]:
        preview, status = self.preview, HTTPStatus.OK
        if "/pagefind/" in address:
            preview.index()
        path = self._file(address) or self._file(address.replace(preview.base_path, "/", 1))
        if path and path.is_dir():
            return HTTPStatus.FOUND, b"", "text/plain"
        if not path:
            path, status = self._file(NOT_FOUND), HTTPStatus.NOT_FOUND
        content = (
            path.read_bytes() if path else b'<!doctype html><meta charset="utf-8"><title>Preview</title>'
        )
        kind = _TYPES.get(path.suffix.lower(), "application/octet-stream") if path else "text/html"
        if path and path.parent == preview.folder.resolve() / "api":
            # Its example names the usual port.
            content = content.replace(PREVIEW.encode(), preview.address.encode())
        if kind == "text/html":
            found = int(status == HTTPStatus.OK)
            script = _RELOAD.format(changes=CHANGES, version=preview.version, found=found)
            content += (preview.banner + script).encode()
        return status, content, kind

    def _file(self, address: str) -> Path | None:
        folder = self.preview.folder.resolve()
        try:
            path = (folder / file_at(address)).resolve(strict=True)
        except (OSError, ValueError):
            return None
        return path if path.is_relative_to(folder) else None

    def _send(self, status: HTTPStatus, content: bytes, kind: str) -> None:
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind + "; charset=utf-8" * kind.startswith("text/"))
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Cache-Control", "no-store")
            if status == HTTPStatus.FOUND:
                self.send_header("Location", f"./{urlsplit(self.path).path.rpartition('/')[2]}/")
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")
        except ConnectionError:
            pass  # The reader has moved on.

    def log_message(self, format: str, *args: object) -> None:
        """Keep the terminal for the build's messages."""


@contextmanager
def previewing(root: Path, port: int) -> Iterator[tuple[Preview, str]]:
    """Serve a site until the block ends, and yield the preview with its address."""
    require_site(root)
    preview = Preview(root)
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, preview))
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or "there is no such port"
        raise InputError(f"--port {port}: {cause}. Choose another, or 0 for any free one.") from None
    preview.address = f"http://127.0.0.1:{server.server_port}/"
    server.block_on_close = False
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield preview, preview.address
    finally:
        server.shutdown()
        server.server_close()


def serve(root: Path, port: int) -> None:
    with previewing(root, port) as (preview, address):
        print(f"Previewing at {address} (Ctrl+C stops it).", flush=True)
        preview.follow(threading.Event())

"""The preview: the output folder on loopback, rebuilt and reloaded on each save."""

import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import MimeTypes
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

from watchfiles import watch

from bcipress.errors import InputError
from bcipress.render.document.links import NOT_FOUND, file_at
from bcipress.render.settings import require_site
from bcipress.render.site import build

CHANGES = "/.bcipress-changes"
INDEX_AFTER_SECONDS = 3
WATCHED = ("content", "data/releases", "site/site.toml", "site/static", "templates")
_TYPES = MimeTypes().types_map[True] | {
    ".md": "text/markdown",
    ".cff": "text/plain",
    ".js": "text/javascript",
}
# The server holds each request until the next build, and the page then reloads.
_RELOAD = """<script>(async () => {{
  for (;;) {{
    const answer = await fetch("{changes}?since={version}").catch(() => null);
    if (answer?.status === 200) return location.reload();
    if (!answer?.ok) await new Promise((resume) => setTimeout(resume, 1000));
  }}
}})()</script>"""
_BANNER = """<div role="alert" style="position:fixed;inset:auto 0 0;z-index:9;max-height:50vh;overflow:auto;\
padding:1rem 1.5rem;background:{colour};color:#fff;font:15px/1.5 system-ui,sans-serif;white-space:pre-wrap">\
<strong>{head}</strong>\n{lines}</div>"""


class Preview:
    def __init__(self, root: Path) -> None:
        self.root, self.folder = root, root / "site" / "dist"
        self.base_path, self.banner, self.version = "/", "", ""
        self.built = threading.Condition()
        self._unindexed = False

    def rebuild(self) -> None:
        with self.built:
            try:
                built = build(self.root, search_index=False)
                self.base_path, self._unindexed = built.settings.base_path, built.settings.search
                self._report(
                    "warning", "These warnings would stop a strict build.", "#6b4400", built.warnings
                )
            except Exception as error:
                problems = list(error.problems) if isinstance(error, InputError) else [traceback.format_exc()]
                self._report(
                    "error", "The site was not rebuilt. Mend this and save again.", "#8f1d1d", problems
                )
            else:
                print(f"Built {built.pages} pages.", flush=True)
            self.version = uuid4().hex
            self.built.notify_all()

    def index(self) -> None:
        """Add the search index, if the last build left it out."""
        with self.built, suppress(InputError):
            if self._unindexed:
                self._unindexed = False
                build(self.root)

    def follow(self, stop: threading.Event) -> None:
        """Build now, and again after each save."""
        # Only these folders are watched: the root may hold a virtual environment and gigabytes of recordings.
        while not stop.is_set():
            layout, built_at = self._layout(), None
            paths = [self.root / name for name in layout] or [self.root]
            for changes in watch(*paths, step=10, rust_timeout=100, yield_on_timeout=True, stop_event=stop):
                # The first timeout shows that the watch is up, so no save falls between it and the build.
                if self._layout() != layout:
                    break
                if changes or built_at is None:
                    self.rebuild()
                    built_at = time.monotonic()
                elif time.monotonic() - built_at > INDEX_AFTER_SECONDS:
                    self.index()

    def _layout(self) -> dict[str, int]:
        """Say what there is to watch. A path that appears, or is replaced on saving, needs a new watch."""
        found = {}
        for name in WATCHED:
            with suppress(OSError):
                found[name] = (self.root / name).stat().st_ino
        return found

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
        if kind == "text/html":
            content += (preview.banner + _RELOAD.format(changes=CHANGES, version=preview.version)).encode()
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
    """Serve a site's output until the block ends, and yield the preview with its address."""
    require_site(root)
    preview = Preview(root)
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, preview))
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or "there is no such port"
        raise InputError(f"--port {port}: {cause}. Choose another, or 0 for any free one.") from None
    server.block_on_close = False
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield preview, f"http://127.0.0.1:{server.server_port}/"
    finally:
        server.shutdown()
        server.server_close()


def serve(root: Path, port: int) -> None:
    with previewing(root, port) as (preview, address):
        print(f"Previewing at {address} (Ctrl+C stops it).", flush=True)
        preview.follow(threading.Event())

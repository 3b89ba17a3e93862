"""Serving a built site on loopback, and opening it."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(site, handler=Quiet):
    """Serve a site that was built into a folder `repo`, and yield its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=site.out.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/repo/"
        finally:
            server.shutdown()


@contextmanager
def tab(browser, address, width=1280, **options):
    """Open a page that must log no error and ask for nothing outside `address`."""
    page, faults = browser.new_page(viewport={"width": width, "height": 800}, **options), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []

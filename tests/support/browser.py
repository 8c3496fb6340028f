"""A real Chromium, which can reach nothing but loopback."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_OFFLINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextmanager
def launch_browser(program):
    # A page waits for real cells, on a machine that other tests keep busy.
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        try:
            yield browser
        finally:
            browser.close()

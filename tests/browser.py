"""The app as a process of its own, in Chromium."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import requests
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def serving(folder):
    """Yields the process and its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "medgraph", "app", "--port", str(port), "--workspace", str(folder)]
    process = psutil.Popen(["env", "STREAMLIT_SERVER_HEADLESS=true", *command], stdout=subprocess.DEVNULL)
    try:
        while not _answers(port):
            assert process.poll() is None
            time.sleep(0.1)
        yield process, f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait(30)


def _answers(port):
    try:
        return requests.get(f"http://127.0.0.1:{port}/_stcore/health", timeout=5).ok
    except requests.RequestException:
        return False


@contextmanager
def browsing(url):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        page = browser.new_page(base_url=url, viewport={"width": 1360, "height": 1000})
        page.set_default_timeout(90_000)
        yield page


def settled(page):
    page.get_by_text("data courtesy of").wait_for()
    page.locator("[data-test-script-state=notRunning]").wait_for()

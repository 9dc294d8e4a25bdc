"""Chromium, driven through its DevTools pipe, with no network."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

import pytest

FLAGS = (
    *("--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"),
    *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
)


class Tab:
    def __init__(self, process):
        self.process, self.numbers, self.unread = process, count(1), b""
        self.session, self.events = {}, []
        target = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log":
            self.ask(f"{domain}.enable")
        size = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
        self.ask("Emulation.setDeviceMetricsOverride", **size)

    def read(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        message, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def ask(self, method, **params):
        request = {"id": next(self.numbers), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.read()).get("id") != request["id"]:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, path):
        self.events.clear()
        self.ask("Page.navigate", url=path.as_uri())
        while not any(event.get("method") == "Page.loadEventFired" for event in self.events):
            self.read()

    def run(self, script):
        found = self.ask(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in found, found
        return found["result"].get("value")

    def click(self, selector, across=0.5):
        """With the mouse, this share of the way across an element."""
        element = f"document.querySelector({selector!r})"
        box = self.run(f"{element}.scrollIntoView(), {element}.getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + across * box["width"], "y": box["y"] + box["height"] / 2}
        for kind in "mousePressed", "mouseReleased":
            self.ask("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    @property
    def faults(self):
        """Errors of scripts, blocked requests and faulty figures, since the page was opened."""
        kinds = "Log.entryAdded", "Runtime.exceptionThrown"
        return [event for event in self.events if event.get("method") in kinds]


@contextmanager
def chromium(profile):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    on_pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
    command = [*on_pipes, program, *FLAGS, f"--user-data-dir={profile}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()

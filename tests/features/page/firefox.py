"""An ordinary Firefox, driven through WebDriver BiDi. Playwright cannot drive the ESR."""

import contextlib
import itertools
import json
import os
import subprocess

import websocket

# A new profile would call Mozilla's services, and a test may reach nothing but its own files.
NO_BACKGROUND_NETWORKING = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "browser.search.update": False,
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "messaging-system.rsexperimentloader.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # no DNS over HTTPS either
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# With this, Firefox heeds the last setting above, and stops rather than connect to another host.
LOCAL_ONLY = {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}

PATIENCE = 60  # seconds
WAIT_FOR = """async (selector, present) => {
  const end = Date.now() + 30_000;
  while (Boolean(document.querySelector(selector)?.checkVisibility()) !== present) {
    if (Date.now() > end) throw new Error(`${selector} is ${present ? "not" : "still"} shown`);
    await new Promise((wake) => setTimeout(wake, 50));
  }
  return document.querySelector(selector);
}"""
ESCAPE = "\ue00c"


class Tab:
    """The browser's one tab. Clicks and keys are real input, and not events made by a script."""

    def __init__(self, socket):
        self._socket, self._numbers = socket, itertools.count()
        self.logged, self.requested = [], []
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "network.beforeRequestSent"]
        self.send("session.subscribe", events=events, contexts=[self.context])
        size = {"width": 1280, "height": 900}
        self.send("browsingContext.setViewport", context=self.context, viewport=size)

    def send(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            if message["method"] == "log.entryAdded":
                self.logged.append(message["params"]["text"])
            else:
                self.requested.append(message["params"]["request"]["url"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def wait_for(self, selector, *, present=True):
        return self._call(WAIT_FOR, selector, present)

    def each(self, selector, expression):
        """An expression's value for `each` element that matches, once there is one."""
        self.wait_for(selector)
        values = f"[...document.querySelectorAll(selector)].map((each) => {expression})"
        return json.loads(self._call(f"(selector) => JSON.stringify({values})", selector)["value"])

    def click(self, selector):
        origin = {"type": "element", "element": {"sharedId": self.wait_for(selector)["sharedId"]}}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *presses])

    def type(self, text):
        kinds = ("keyDown", "keyUp")
        self._act("key", [{"type": kind, "value": key} for key in text for kind in kinds])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])

    def _call(self, function, *arguments):
        answer = self.send(
            "script.callFunction",
            functionDeclaration=function,
            arguments=[
                {"type": "string" if isinstance(value, str) else "boolean", "value": value}
                for value in arguments
            ],
            target={"context": self.context},
            awaitPromise=True,
        )
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return answer["result"]


@contextlib.contextmanager
def firefox_tab(program, profile):
    """Starts Firefox with a new profile in that folder, on a port that it chooses."""
    profile.mkdir()
    settings = (json.dumps(pair)[1:-1] for pair in NO_BACKGROUND_NETWORKING.items())
    (profile / "user.js").write_text("".join(f"user_pref({pair});\n" for pair in settings))
    command = [program, "--headless", "--no-remote", "--profile", profile]
    with subprocess.Popen(
        [*command, "--remote-debugging-port=0", "about:blank"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | LOCAL_ONLY,
    ) as process:
        try:
            url = f"{_address(process)}/session"
            socket = websocket.create_connection(
                url, PATIENCE, suppress_origin=True, http_no_proxy=["*"]
            )
            with contextlib.closing(socket):
                yield Tab(socket)
        finally:
            process.kill()  # its profile is thrown away, so it has nothing to save


def _address(process):
    said = []
    for line in process.stderr:
        if line.startswith("WebDriver BiDi listening on"):
            return line.split()[-1]
        said.append(line)
    raise AssertionError(f"Firefox did not start: {''.join(said)}")

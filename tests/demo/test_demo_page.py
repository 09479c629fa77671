"""`ardy-rt demo` as a process: who may connect, how it ends, and a visit in headless Chromium."""

import http.client
import io
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
from contextlib import closing, contextmanager

import numpy as np
import pytest
from PIL import Image

from ardy_rt import Motion, cli

viser = pytest.importorskip("viser")

PATIENCE = 120  # seconds; software WebGL on a busy machine is slow
ATTEMPTS = 60  # the demo plays in real time, so the test looks until it sees
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--enable-unsafe-swiftshader",
    "--no-first-run",
]
ONE_FRAME_A_SECOND = """
    window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 1000);
    window.cancelAnimationFrame = clearTimeout;
"""


@contextmanager
def running_demo(cache):
    """The process and its port. Its text encoder is out of reach."""
    command = [sys.executable, "-m", "ardy_rt", "demo", "--port", "0", "--backend", "cpu", "--threads", "1"]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(cache)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, int(re.search(r"http://127\.0\.0\.1:(\d+)", process.stdout.readline())[1])
        finally:
            process.kill()


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with running_demo(tmp_path_factory.mktemp("hub")) as (_, port):
        yield port


def get(port, headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
        connection.request("GET", "/", headers=headers)
        return connection.getresponse()


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("127.0.0.1:{port}", "http://127.0.0.1:{port}", 101),
        ("localhost:9000", "http://localhost:9000", 101),  # through an SSH tunnel
        ("127.0.0.1:{port}", "https://other.test", 403),
        ("127.0.0.1:{port}", "http://127.0.0.1:1", 403),
        ("127.0.0.1:{port}", "null", 403),
        ("other.test:{port}", "http://other.test:{port}", 403),
    ],
)
def test_only_the_demos_own_page_may_open_its_websocket(port, host, origin, status):
    headers = {
        "Host": host.format(port=port),
        "Origin": origin.format(port=port),
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Key": "A" * 22 + "==",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Protocol": f"viser-v{viser.__version__}",
    }
    assert get(port, headers).status == status


def test_the_page_cannot_be_framed(port):
    assert "frame-ancestors 'none'" in get(port, {}).getheader("Content-Security-Policy")


def test_a_busy_port_is_one_clear_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        number = taken.getsockname()[1]
        assert cli.main(["demo", "--port", str(number)]) == 1
    assert re.fullmatch(
        rf"ardy-rt: error: cannot listen on 127.0.0.1:{number} .*--port\n", capsys.readouterr().err
    )


def test_ctrl_c_ends_it_with_a_connection_open(tmp_path):
    with running_demo(tmp_path) as (process, port), socket.create_connection(("127.0.0.1", port)):
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 800, "height": 560}, device_scale_factor=0.5)
        page.add_init_script(ONE_FRAME_A_SECOND)
        page.set_default_timeout(1000 * PATIENCE)
        yield page
        browser.close()


def colours(page):
    """How many pixels of the scene are the lead's orange, and how many a marker's green."""
    picture = Image.open(io.BytesIO(page.screenshot(clip={"x": 0, "y": 200, "width": 460, "height": 360})))
    red, green, blue = np.moveaxis(np.array(picture.convert("RGB"), int), -1, 0)
    return ((red > blue + 60) & (red > green)).sum(), ((green > red + 40) & (green > blue + 10)).sum()


def download(page, extension, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=extension).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


@pytest.mark.slow
def test_a_visit(page, port, tmp_path, model):
    url, requests, errors = f"http://127.0.0.1:{port}/", [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.goto(url)

    def shows(role, text):
        page.get_by_role(role).filter(has_text=text).wait_for()

    def enter(prompt):
        page.locator("form").get_by_role("textbox").fill(prompt)
        page.keyboard.press("Enter")

    def travelled():
        """(x, z) over the whole of a new download."""
        page.wait_for_timeout(1000)
        motion = Motion.load(download(page, ".bvh", tmp_path))
        assert motion.skeleton.names == model.skeleton.names
        return motion.root_positions[-1, ::2] - motion.root_positions[0, ::2]

    def click_shows_a_marker():
        page.mouse.click(30, 260)
        page.wait_for_timeout(1500)
        return colours(page)[1] > 0

    direction, _, _, crowd = (page.get_by_role("slider").nth(index) for index in range(4))
    steering = page.get_by_role("checkbox", name="Steer")
    shows("status", re.compile(r"Command to new motion: [\d.]+ ms"))
    crowd.press("Home")
    shows("status", "Characters: 1,")

    markup = "<img src=x> **dance** {1+1}"
    enter(markup)
    shows("alert", f"{markup!r} is not a stored prompt, so it needs the text encoder")
    page.get_by_role("combobox").click()
    page.get_by_role("option", name="walk slowly").click()
    shows("status", "Prompt: walk slowly")

    direction.press("End")
    steering.and_(page.locator(":checked")).wait_for()
    orange, green = colours(page)
    assert orange > 10
    assert green == 0
    assert any(travelled()[1] < -2 for _ in range(ATTEMPTS))

    # To the camera's left is -X, and a click ends the steering.
    assert any(click_shows_a_marker() for _ in range(ATTEMPTS))
    assert not steering.is_checked()
    assert any(travelled()[0] < -1 for _ in range(ATTEMPTS))

    crowd.press("ArrowRight")
    shows("status", "Characters: 2,")

    glb = download(page, ".glb", tmp_path).read_bytes()
    assert struct.unpack_from("<4sII", glb) == (b"glTF", 2, len(glb))
    document = json.loads(glb[20 : 20 + struct.unpack_from("<I", glb, 12)[0]])
    assert document["animations"][0]["name"] == "walk slowly"

    assert errors == []
    assert [request for request in requests if not request.startswith((url, "blob:", "data:"))] == []

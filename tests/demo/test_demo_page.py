"""`ardy-rt demo` as a process: who may connect, how it ends, and visits in headless Chromium."""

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
from stand_in_hub import encoder_files, stand_in_hub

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


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with stand_in_hub(tmp_path_factory.mktemp("hub")) as hub:
        yield hub


@contextmanager
def running_demo(hub, port=0):
    """The process and its port."""
    command = [sys.executable, *f"-m ardy_rt demo --port {port} --backend cpu --threads 1".split()]
    environment = os.environ | hub.environment
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, int(re.search(r"http://127\.0\.0\.1:(\d+)", process.stdout.readline())[1])
        finally:
            process.kill()


@pytest.fixture(scope="module")
def port(hub):
    with running_demo(hub) as (_, port):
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


def test_ctrl_c_ends_it_with_a_connection_open(hub):
    with running_demo(hub) as (process, port), socket.create_connection(("127.0.0.1", port)):
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1140, "height": 560}, device_scale_factor=0.5)
        page.add_init_script(ONE_FRAME_A_SECOND)
        page.set_default_timeout(1000 * PATIENCE)
        errors = []
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
        browser.close()
    assert errors == []


def colours(page):
    """How many pixels between the panels are the lead's orange, a marker's green and the crowd's slate."""
    picture = Image.open(io.BytesIO(page.screenshot(clip={"x": 300, "y": 190, "width": 500, "height": 370})))
    red, green, blue = np.moveaxis(np.array(picture.convert("RGB"), int), -1, 0)
    return {
        "lead": ((red > blue + 60) & (red > green)).sum(),
        "marker": ((green > red + 40) & (green > blue + 10)).sum(),
        "crowd": ((blue > red + 12) & (blue < red + 40) & (green < red + 15)).sum(),
    }


def sees(page, thing, pixels=1):
    return any(page.wait_for_timeout(500) or colours(page)[thing] >= pixels for _ in range(ATTEMPTS))


def shows(page, role, text, state="visible"):
    page.get_by_role(role).filter(has_text=text).wait_for(state=state)


def enter(page, prompt):
    # Of the controls' messages within 50 ms, viser sends only the last. No person is that quick.
    page.evaluate("new Promise((resolve) => setTimeout(resolve, 150))")
    page.locator("form").get_by_role("textbox").fill(prompt)
    page.keyboard.press("Enter")


def download(page, extension, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=extension).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


@pytest.mark.slow
def test_a_visit(page, port, tmp_path, model):
    url, requests = f"http://127.0.0.1:{port}/", []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)

    def travelled():
        """(x, z) over the whole of a new download."""
        page.wait_for_timeout(1000)
        motion = Motion.load(download(page, ".bvh", tmp_path))
        assert motion.skeleton.names == model.skeleton.names
        return motion.root_positions[-1, ::2] - motion.root_positions[0, ::2]

    def click_shows_a_marker():
        page.mouse.click(350, 290)
        page.wait_for_timeout(1500)
        return colours(page)["marker"] > 0

    direction, speed, _, crowd = (page.get_by_role("slider").nth(index) for index in range(4))
    steering = page.get_by_role("checkbox", name="Steer")
    shows(page, "status", re.compile(r"Command to new motion: [\d.]+ ms"))
    crowd.press("Home")
    shows(page, "status", "Characters: 1,")

    shows(page, "note", f"{len(model.actions)} of {len(model.actions)} actions")
    page.get_by_role("textbox").first.fill("SLOW walk")
    page.get_by_role("button", name="dance", exact=True).wait_for(state="hidden")
    page.get_by_role("button", name="walk slowly").click()
    shows(page, "status", "Playing: walk slowly")

    direction.press("End")
    steering.and_(page.locator(":checked")).wait_for()
    assert sees(page, "lead", 10)
    assert colours(page)["marker"] == 0
    assert any(travelled()[1] < -2 for _ in range(ATTEMPTS))

    # To the camera's left is -X. A click ends the steering, and a prompt ends the click.
    speed.press("Home")
    assert any(click_shows_a_marker() for _ in range(ATTEMPTS))
    assert not steering.is_checked()
    assert any(travelled()[0] < -1 for _ in range(ATTEMPTS))
    enter(page, "sprint")
    shows(page, "status", "Playing: sprint")
    speed.press("End")
    steering.and_(page.locator(":checked")).wait_for()

    crowd.press("ArrowRight")
    shows(page, "status", "Characters: 2,")
    assert any(np.linalg.norm(travelled()) > 30 for _ in range(ATTEMPTS))
    assert sees(page, "lead", 10)
    assert sees(page, "crowd", 100)

    glb = download(page, ".glb", tmp_path).read_bytes()
    assert struct.unpack_from("<4sII", glb) == (b"glTF", 2, len(glb))
    document = json.loads(glb[20 : 20 + struct.unpack_from("<I", glb, 12)[0]])
    assert document["animations"][0]["name"] == "sprint"
    assert [request for request in requests if not request.startswith((url, "blob:", "data:"))] == []


@pytest.mark.slow
def test_the_page_says_what_plays_whatever_the_encoder_does_and_outlives_its_server(page, hub, model):
    with running_demo(hub) as (_, port):
        page.goto(f"http://127.0.0.1:{port}/")
        page.get_by_role("slider").last.press("Home")  # no crowd, which is slow to draw in software
        markup = "<img src=x> **dance** {1+1}"
        enter(page, markup)
        shows(page, "alert", re.compile(f"{re.escape(markup)}.* needs the text encoder.* 403"))
        shows(page, "status", re.compile(r"Playing: walk\s+Command"))

        hub.files = encoder_files({"shimmying": model.actions["dance"].code})
        enter(page, "shimmying")
        shows(page, "status", re.compile(r"Playing: walk\s+Waiting for the text encoder: shimmying"))
        enter(page, "jog")
        shows(page, "status", re.compile(r"Playing: jog\s+Command"))
        enter(page, "shimmying")
        shows(page, "status", re.compile(r"Playing: jog\s+Waiting"))
        hub.flowing.set()
        shows(page, "status", re.compile(r"Playing: shimmying \[dance\]\s+Command"))

        for prompt in ("run", "wave"):
            enter(page, prompt)
            shows(page, "status", f"Playing: {prompt}")
            shows(page, "alert", "evaporate", "hidden")
            enter(page, "evaporate")
            shows(page, "alert", "no action for 'evaporate'")
            shows(page, "status", f"Playing: {prompt}")

    with running_demo(hub, port):
        shows(page, "status", "Playing: walk")
        page.get_by_role("button", name="jog", exact=True).click()
        shows(page, "status", "Playing: jog")
        assert sees(page, "lead", 10)
        assert sees(page, "crowd", 100)

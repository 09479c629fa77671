import io
import weakref

import numpy as np
import pytest
from PIL import GifImagePlugin, Image, ImageSequence
from scipy.spatial.transform import Rotation

from ardy_rt import Rig
from ardy_rt.io.gltf_file import read_gltf
from ardy_rt.preview import raster
from ardy_rt.preview.contact_sheet import contact_sheet
from ardy_rt.preview.renderer import Renderer
from sample_meshes import dressed, rewritten
from sample_motions import CRANE, LONE_JOINT, flailing, gliding
from sample_rigs import character

STRAIGHT = [(0, 0.97, 0.1 * frame) for frame in range(200)]


def render_frame(motion, frame, **options):
    return Renderer(motion, **options).render(frame)


def masks(image):
    red, green, blue = np.asarray(image.convert("RGB"), dtype=int).transpose(2, 0, 1)
    return {
        "left": red - blue > 80,
        "right": (blue - red > 80) & (blue - green > 30),
        "path": (green - red > 80) & (green > blue),
    }


def column(mask):
    assert mask.sum() > 50
    return np.nonzero(mask)[1].mean()


@pytest.mark.parametrize(("fps", "frames", "shown"), [(20, 10, 10), (30, 15, 15), (120, 60, 15)])
def test_it_loops_at_real_time_speed(tmp_path, fps, frames, shown):
    flailing(frames=frames, fps=fps).save(tmp_path / "clip.gif")
    with Image.open(tmp_path / "clip.gif") as gif:
        assert (gif.size, gif.info["loop"]) == ((400, 300), 0)
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert (len(delays), sum(delays)) == (shown, 500)
    assert min(delays) >= 20


def test_its_frames_are_the_rendered_ones(tmp_path):
    motion = flailing(frames=8, fps=10)
    motion.save(tmp_path / "clip.gif")
    with Image.open(tmp_path / "clip.gif") as gif:
        for index, frame in enumerate(ImageSequence.Iterator(gif)):
            error = np.abs(np.asarray(frame.convert("RGB"), int) - np.asarray(render_frame(motion, index)))
            assert np.mean(error.max(axis=-1) > 32) < 1e-3


def test_frames_are_not_kept_while_writing(tmp_path, monkeypatch):
    encode, encoded, alive = GifImagePlugin.getdata, [], []

    def watch(image, **options):
        encoded.append(weakref.ref(image))
        alive.append(sum(reference() is not None for reference in encoded))
        return encode(image, **options)

    monkeypatch.setattr(GifImagePlugin, "getdata", watch)
    flailing(frames=10).save(tmp_path / "clip.gif")
    assert alive == [1] * 10


def test_the_camera_follows_and_the_path_trails_behind():
    for frame in (20, 199):
        found = masks(render_frame(gliding(STRAIGHT), frame))
        assert column(found["left"] | found["right"]) == pytest.approx(200, abs=15)
        assert column(found["path"]) < 180


def test_left_and_right_swap_places_when_the_figure_turns_around():
    turn = Rotation.from_euler("y", [[0], [180]], degrees=True).as_quat()
    motion = gliding([(0, 0.97, 0)] * 2, turn)
    facing, away = masks(render_frame(motion, 0)), masks(render_frame(motion, 1))
    assert column(facing["right"]) < column(facing["left"])
    assert column(away["left"]) < column(away["right"])


def test_a_high_jump_stays_in_the_picture():
    found = masks(render_frame(gliding([(0, 0.97, 0), (0, 3.0, 0)]), 1))
    rows = np.nonzero(found["left"])[0]
    assert 40 < rows.min() < rows.max() < 200


def test_a_long_caption_is_cut_to_the_width():
    plain, captioned = (render_frame(gliding(STRAIGHT, text=text), 0) for text in ("", "walk on " * 99))
    rows, columns = np.nonzero(np.any(np.asarray(plain) != np.asarray(captioned), axis=-1))
    assert rows.max() < 30
    assert columns.min() < 20 and 360 < columns.max() < 395


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("skeleton", [CRANE, LONE_JOINT], ids=["crane", "lone joint"])
def test_any_skeleton_is_drawn_at_any_size(skeleton):
    image = render_frame(flailing(skeleton, text=""), -1, size=(150, 200))
    assert (image.size, image.mode) == ((150, 200), "RGB")
    assert np.asarray(image).min() < 160


def painted(path, material, image=None):
    """A character with tetrahedra on its joints, and one material."""
    gltf = read_gltf(dressed(path, character(), size=0.08))
    (primitive,) = gltf.document["meshes"][0]["primitives"]
    gltf.document["materials"], primitive["material"] = [material], 0
    if image:
        image.save(data := io.BytesIO(), "PNG")
        gltf.document |= {
            "textures": [{"source": 0}],
            "images": [{"bufferView": gltf.add_view(data.getvalue())}],
        }
    return Rig.load(rewritten(path, gltf))


def magenta(image):
    red, green, blue = np.asarray(image.convert("RGB"), dtype=int).transpose(2, 0, 1)
    return np.minimum(red, blue) - green > 60


@pytest.mark.parametrize(
    ("surface", "alpha_mode", "is_shown"),
    [
        ({"baseColorFactor": [1, 0, 1, 1]}, "OPAQUE", True),
        ({"baseColorTexture": {"index": 0}}, "OPAQUE", True),
        ({"baseColorTexture": {"index": 0}}, "MASK", False),
    ],
)
def test_a_motion_on_a_rig_shows_that_character_in_its_own_colours(tmp_path, surface, alpha_mode, is_shown):
    material = {"pbrMetallicRoughness": surface, "alphaMode": alpha_mode}
    rig = painted(tmp_path / "hero.glb", material, Image.new("RGBA", (2, 2), (255, 0, 255, 0)))
    motion = gliding(STRAIGHT[:3]).retarget(rig)
    motion.save(tmp_path / "clip.gif", rate=10, root="in-place")
    with Image.open(tmp_path / "clip.gif") as gif:
        assert (magenta(gif).sum() > 500) == is_shown
        assert not masks(gif)["left"].any()
    assert magenta(contact_sheet({"hero": motion}, frames=1)).any() == is_shown


def test_a_real_character_keeps_its_colours_in_the_gifs_palette(tmp_path, shared_data):
    motion = flailing(frames=2).retarget(Rig.load(shared_data / "rigs/kenney.glb"))
    motion.save(tmp_path / "clip.gif")
    with Image.open(tmp_path / "clip.gif") as gif:
        error = np.abs(np.asarray(gif.convert("RGB"), int) - np.asarray(render_frame(motion, 0)))
    assert np.mean(error.max(axis=-1) > 32) < 1e-3


def test_a_character_that_cannot_be_drawn_gives_way_to_the_mannequin(tmp_path):
    rig = painted(tmp_path / "hero.glb", {"pbrMetallicRoughness": 1})
    with pytest.warns(UserWarning, match="shows the mannequin in place of the rig: a material is damaged"):
        assert masks(render_frame(gliding(STRAIGHT[:1]).retarget(rig), 0))["left"].any()


def test_triangles_that_tile_a_square_cover_each_of_its_pixels_once():
    centre, corners = (4.5, 3.2), np.array([(-3, 1), (8, 1), (8, 7), (-3, 7)], float)
    fan = np.array([[centre, corners[side - 1], corners[side]] for side in range(4)])
    ((faces, x, y),) = raster.covered(fan, (10, 10))
    assert sorted(zip(x, y, strict=True)) == [(column, row) for column in range(8) for row in range(1, 7)]
    found = np.einsum("nk,nkd->nd", raster.shares(fan[faces], x, y), fan[faces])
    np.testing.assert_allclose(found, np.column_stack([x, y]) + 0.5, atol=1e-9)

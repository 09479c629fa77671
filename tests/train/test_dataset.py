import shutil
import time
import zipfile

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ardy_rt import ArdyError, Motion, Rig
from ardy_rt.geometry.mirroring import mirrored_caption
from ardy_train.data.captioned import UNCAPTIONED
from ardy_train.data.corpus import SHORTEST_SPAN, Span
from ardy_train.data.dataset import DataError, read_dataset
from ardy_train.data.splicing import Splicer
from ardy_train.data.takes import resampled
from studio_data import CAPTIONS
from tiny_training import pool_of

KICK = "kick with the left leg, hard"


@pytest.fixture
def studio(studio_folder, tmp_path):
    return shutil.copytree(studio_folder, tmp_path / "studio")


def assert_same(dataset, other):
    for corpus, expected in ((dataset.training, other.training), (dataset.held_out, other.held_out)):
        assert list(corpus.actions.items()) == list(expected.actions.items())
        for clip, same in zip(corpus.clips, expected.clips, strict=True):
            np.testing.assert_array_equal(clip.positions, same.positions)


def problems_of(folder):
    with pytest.raises(DataError) as raised:
        read_dataset(folder)
    return raised.value.problems


def save_frames(motion, frames, path, fps=20):
    Motion(
        motion.skeleton, fps, motion.root_positions[frames], motion.rotations[frames], motion.contacts[frames]
    ).save(path)


def test_rows_become_actions_with_their_mirror_images(studio_folder, model):
    dataset = read_dataset(studio_folder)
    actions, clips = dataset.training.actions, dataset.training.clips
    assert set(actions) == {"walk", KICK, "kick with the right leg, hard", UNCAPTIONED}
    assert (actions["walk"].captions, actions["walk"].kind) == (["walk", "a person walks"], "gait")
    assert (actions[KICK].spans, actions[KICK].single) == ([Span(1, 10, 45)], True)
    assert {clips[span.clip].name for span in actions[UNCAPTIONED].spans} == {"extra.bvh", "moves/Kick.bvh"}
    other_kick = clips[actions["kick with the right leg, hard"].spans[0].clip]
    assert other_kick.joint("RightFoot")[:, 1].max() > 0.5 > other_kick.joint("LeftFoot")[:, 1].max()
    assert [clip.name for clip in dataset.held_out.clips] == ["wave.bvh"] * 2
    np.testing.assert_allclose(clips[2].positions, model.generate("walk", 3, seed=0).positions, atol=0.03)
    assert set(read_dataset(studio_folder, mirror=False).training.actions) == {"walk", KICK, UNCAPTIONED}


@pytest.mark.parametrize(
    ("caption", "mirrored"),
    [
        ("step left, then rightwards", "step right, then leftwards"),
        ("stand upright in bright leftover light", "stand upright in bright leftover light"),
        ("spin counter-clockwise, then clockwise", "spin clockwise, then counterclockwise"),
        ("strafe_l left-handed", "strafe_r right-handed"),
    ],
)
def test_mirroring_swaps_sides_in_captions(caption, mirrored):
    assert mirrored_caption(caption) == mirrored


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CAPTIONS.replace("\n", "\r\n,,,,\r\n\r\n"),
        'Shoot "3\n\n' + CAPTIONS.upper().replace("\n", "\r"),
        "sep=;\nNotes;File Name;Start (s);End (s);Description;Split\n"
        "x; WAVE ;;;Wave the right hand.;Val\n;C:\\shoot\\moves\\kick.bvh;0,5;0:02,25;kick with the left leg, hard\n"
        ";walk;;;a person  walks;train\n;./walk.bvh;0;3;Walk\n",
        "file\tcaption 1\tcaption 2\tstart\tend\tsplit\nwalk\twalk\ta person walks\n"
        f"kick\t{KICK}\t\t.5\t2.25 s\nwave\t\twave the right hand\t\t\ttest",
    ],
)
def test_captions_as_a_spreadsheet_saves_them_equal_clean_ones(studio_folder, tmp_path, text):
    (tmp_path / "saved.csv").write_bytes(text.encode())
    assert_same(read_dataset(studio_folder, tmp_path / "saved.csv"), read_dataset(studio_folder))


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_equals_its_folder(studio_folder, studio, tmp_path, kind):
    (studio / "__MACOSX").mkdir()
    for litter in ("__MACOSX/walk.bvh", "._walk.bvh", "._captions.csv"):
        (studio / litter).write_bytes(b"\0\5\26\7")
    archive = shutil.make_archive(tmp_path / "shoot", kind, tmp_path, "studio")
    assert_same(read_dataset(archive), read_dataset(studio_folder))


def test_what_cannot_be_read_is_named(studio, tmp_path):
    archive = tmp_path / shutil.make_archive(tmp_path / "cut", "gztar", studio)
    archive.write_bytes(archive.read_bytes()[:-2000])
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    (studio / "captions.csv").rename(studio / "a.csv")
    (studio / "b.csv").touch()
    for path, cause in {
        archive: "cannot read the archive",
        tmp_path / "empty.zip": "holds no motion files",
        tmp_path / "absent": "No such file",
        studio / "walk.bvh": "neither a folder nor",
        studio / "moves": "no CSV file",
        studio: "both a.csv and b.csv",
    }.items():
        with pytest.raises(ArdyError, match=cause):
            read_dataset(path)


def test_all_problems_are_reported_together_by_file_and_line(studio):
    lines = (studio / "walk.bvh").read_text().splitlines()
    shutil.copy(studio / "wave.bvh", studio / "moves/extra.bvh")
    (studio / "nan.bvh").write_text("\n".join([*lines[:-1], "nan " + lines[-1].split(maxsplit=1)[1]]))
    (studio / "jump.bvh").write_text(
        "\n".join([*lines[:-2], "900 " + lines[-2].split(maxsplit=1)[1], lines[-1]])
    )
    rows = ["walk,walk,soon", "walk,a,2,1", "walk,a,1,60", "gone,a", "wave,a,,,train", ",a", "walk,a,,,dev"]
    (studio / "captions.csv").write_text(CAPTIONS + "\n".join([*rows, "walk,a,,,,b", "nan,a", 'walk,"a']))
    expected = [
        f"jump.bvh, line {len(lines) - 1}: the hips jump",
        f"nan.bvh, line {len(lines)}: expected a finite number",
        "captions.csv, line 6: start must be seconds",
        "captions.csv, line 7: it ends at 1 s, which is not after",
        "captions.csv, line 8: it ends at 60 s, but walk.bvh lasts 3 s",
        "captions.csv, line 9: there is no motion file 'gone'",
        "captions.csv, line 10: wave.bvh is in the other split at captions.csv, line 5",
        "captions.csv, line 11: it names no file",
        "captions.csv, line 12: split must be",
        "captions.csv, line 13: it has more cells",
        "captions.csv, line 15: a quotation mark",
    ]
    for problem, start in zip(sorted(problems_of(studio)), sorted(expected), strict=True):
        assert problem.startswith(start)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,caption,start frame\nwalk,walk,3", "line 1: column 3 is 'start frame'"),
        (b"file,caption,start,duration\nwalk,walk,1,1", "line 1: column 4 is 'duration'"),
        (b"walk.bvh,walk", "line 1: expected a header"),
        ("file,caption\nwalk,plié".encode("cp1252"), "line 2: it is not UTF-8"),
        (b"file,caption\nwalk,", "has a caption"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(studio, content, cause):
    (studio / "captions.csv").write_bytes(content)
    (problem,) = problems_of(studio)
    assert cause in problem


NAMED = """action_name,caption,file,start,end,part,kind,weight,layer,mirror,odds,split
wave_right,wave hello,,,,,hold,2,yes,,,
wave_right,greet with the right hand,,,,,,,,,,test
wave_right,,wave,,,,,,,,"0,5",
sit_down,,extra,0,1,enter,,,,no,,
sit_down,,extra,2,3,exit,,,,no,,
(roam),,walk,,,,,,,,,
"""


def test_the_hands_column_is_mirrored_with_its_action(studio):
    table = "action_name,caption,file,hands\nwave_right,wave,wave,{}\nwalk,walk,walk,fist\n"
    (studio / "captions.csv").write_text(table.format("Relaxed Open"))
    hands = {
        name: action.hands for name, action in read_dataset(studio).training.actions.items() if action.hands
    }
    assert hands == {
        "wave_right": ("relaxed", "open"),
        "wave_left": ("open", "relaxed"),
        "walk": ("fist", "fist"),
    }
    (studio / "captions.csv").write_text(table.format("claw"))
    assert "line 2: hands must be one of relaxed, fist" in problems_of(studio)[0]


def test_optional_columns_describe_named_actions(studio):
    (studio / "captions.csv").write_text(NAMED)
    dataset = read_dataset(studio)
    actions = dataset.training.actions
    assert list(actions) == ["wave_right", "(roam)", "sit_down", "wave_left"]
    for wave in (actions["wave_right"], actions["wave_left"]):
        assert (wave.captions, wave.kind, wave.weight, wave.layered) == (["wave hello"], "hold", 2, True)
        assert [span.odds for span in wave.spans] == [0.5]
    assert dataset.unseen == {"wave_right": ["greet with the right hand"]}
    sit = actions["sit_down"]
    assert (sit.captions, sit.kind, len(sit.enter), len(sit.exit)) == (["sit down"], "posture", 1, 1)
    held, entered = (dataset.training.cut(spans[0]).positions for spans in (sit.spans, sit.enter))
    np.testing.assert_allclose(held, entered[[-1] * len(held)], atol=1e-6)
    assert not actions["(roam)"].captions


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("wave_right,,wave,,,,gait", "its action has another kind at captions.csv, line 2"),
        ("wave_right,,wave,,,,loop", "kind must be blank or one of hold, once, gait, posture"),
        ("wave_right,,wave,,,,,-1", "weight must be a number"),
        ("wave_right,,wave,,,,,nan", "weight must be a number"),
        ("wave_right,,,1,2", "it names no file"),
        ("wave_rihgt,wave", "no row gives a file for 'wave_rihgt'"),
    ],
)
def test_a_bad_optional_cell_is_named(studio, row, cause):
    (studio / "captions.csv").write_text(NAMED + row)
    (problem,) = problems_of(studio)
    assert problem.startswith(f"captions.csv, line 8: {cause}")


def test_a_studios_own_column_of_the_same_heading_is_ignored(studio_folder, tmp_path):
    lines = CAPTIONS.splitlines()
    text = "\n".join([lines[0] + ",kind,action", *(line + ",optical,fight" for line in lines[1:])])
    (tmp_path / "own.csv").write_text(text)
    with pytest.warns(UserWarning, match="'kind' is ignored"):
        assert_same(read_dataset(studio_folder, tmp_path / "own.csv"), read_dataset(studio_folder))


def test_kinds_are_measured_unless_the_table_gives_them(model, tmp_path):
    kinds = {"walk": "gait", "limp": "gait", "stand": "hold", "walk_left": "hold", "sit": "posture"}
    for name in kinds:
        save_frames(model.generate(name, 8, seed=0), slice(100, None), tmp_path / f"{name}.bvh")
    model.generate("kick_left", 1.6, seed=0).save(tmp_path / "kick.bvh")
    rows = [f"{name},{name}," for name in [*kinds, "kick"]] + ["kick,spar,no,0.1", "stand,pose,yes,1"]
    (tmp_path / "a.csv").write_text("\n".join(["file,caption,once,start", *rows]))
    actions = read_dataset(tmp_path, mirror=False).training.actions
    expected = kinds | {"kick": "once", "spar": "hold", "pose": "once"}
    assert {name: action.kind for name, action in actions.items()} == expected


def test_a_body_that_lies_down_stays_on_the_floor(model, tmp_path):
    motion = model.generate("lie_face_down", 8, seed=0)
    expected = motion.root_positions[:, 1].copy()
    save_frames(motion, slice(120, None), tmp_path / "lying.bvh")
    motion.root_positions[:, 1] += 0.3
    save_frames(motion, slice(None), tmp_path / "raised.bvh")
    (tmp_path / "a.csv").write_text("file,caption\nlying,lie")
    lying, raised = read_dataset(tmp_path, up="y", mirror=False).training.clips
    np.testing.assert_allclose(lying.root[:, 1], expected[120:], atol=0.02)
    np.testing.assert_allclose(raised.root[:, 1], expected, atol=0.04)


def test_time_is_linear_in_caption_rows(studio):
    def seconds(rows):
        (studio / "captions.csv").write_text(
            "file,caption" + "".join(f"\nwalk,move {n}" for n in range(rows))
        )
        start = time.process_time()
        assert max(len(action.captions) for action in read_dataset(studio).training.actions.values()) == rows
        return time.process_time() - start

    assert seconds(16_000) < 20 * seconds(2000)


def test_very_short_clips_and_stretches_can_be_spliced(model, tmp_path):
    punch = model.generate("punch", 2, seed=0)
    for name, frames in {"jab": slice(10, 15), "pose": slice(1), "rest": slice(1), "long": slice(40)}.items():
        save_frames(punch, frames, tmp_path / f"{name}.bvh")
    (tmp_path / "a.csv").write_text("file,caption,start,end\njab,snap\npose,freeze\nlong,flinch,1.9,2")
    corpus = read_dataset(tmp_path, mirror=False).training
    assert [clip.name for clip in corpus.clips] == ["jab.bvh", "long.bvh", "pose.bvh"]
    assert corpus.actions["flinch"].spans == [Span(1, 40 - SHORTEST_SPAN, 40)]
    streams = pool_of(Splicer(corpus), 4).streams
    assert streams.body.isfinite().all()
    assert set(streams.actions.unique().tolist()) >= {0, 1, 2}


def test_a_t_pose_before_the_motion_is_dropped(model, tmp_path):
    walk = model.generate("walk", 2, seed=0)
    expected = walk.positions.copy()
    walk.rotations[0], walk.root_positions[0] = (0, 0, 0, 1), (3, 1, 3)
    save_frames(walk, slice(None), tmp_path / "walk.bvh")
    (tmp_path / "a.csv").write_text("file,caption\nwalk,walk")
    np.testing.assert_allclose(read_dataset(tmp_path).training.clips[0].positions, expected, atol=0.2)


@pytest.mark.parametrize("fps", [12, 24, 29.97, 1 / 0.008333])
def test_any_frame_rate_is_resampled_to_the_same_motion(fps):
    def turning(times):
        rotations = Rotation.from_euler("y", 4 * times[:, None]).as_quat(canonical=True)
        return np.outer(times, [1, 0, 2]), rotations[:, None]

    root, rotations = resampled(*turning(np.arange(round(2 * fps) + 1) / fps), fps)
    expected_root, expected_rotations = turning(np.arange(41) / 20)
    np.testing.assert_allclose(root, expected_root, atol=1e-3)
    np.testing.assert_allclose(np.abs((rotations * expected_rotations).sum(axis=-1)), 1, atol=1e-5)


@pytest.mark.parametrize("packed", [False, True])
def test_other_formats_are_read_where_a_row_names_them(studio, tmp_path, packed):
    expected = read_dataset(studio)
    walk, kick = (Motion.load(studio / name) for name in ("walk.bvh", "moves/Kick.bvh"))
    walk.save(studio / "walk.glb", name="Stroll")
    kick.rig = Rig.load(studio / "walk.glb")  # It has the same bones.
    kick.save(studio / "both.glb", name="Kick")
    walk.save(studio / "step.npz")
    (studio / "character.fbx").write_text("never read")
    assert read_dataset(studio).checksum == expected.checksum

    rows = "file,caption,animation\nboth.glb,walk,stroll\nboth,kick,Kick\nstep,march,\nwalk,amble,a note\n"
    (studio / "captions.csv").write_text(rows)
    data = shutil.make_archive(tmp_path / "data", "gztar", studio) if packed else studio
    clips = {clip.name: clip for clip in read_dataset(data, mirror=False).training.clips}
    for name, same in {
        "both.glb (stroll)": "walk.bvh",
        "both.glb (Kick)": "moves/Kick.bvh",
        "step.npz": "walk.bvh",
    }.items():
        np.testing.assert_allclose(clips[name].positions[:60], clips[same].positions, atol=0.02)

    (studio / "captions.csv").write_text("file,caption\nboth.glb,walk\n")
    assert problems_of(studio) == [
        "both.glb: it holds 2 animations; give the column 'animation' as one of 'Stroll', 'Kick'"
    ]

"""A character's surface, against the saved file as the glTF specification plays it."""

import numpy as np
import pytest

from ardy_rt import Rig
from sample_meshes import skinned_vertices
from sample_motions import flailing


@pytest.mark.parametrize("name", ["rigs/kenney.glb", "cases/quaternius_worker.glb"])
def test_the_skin_is_where_a_player_puts_it(tmp_path, shared_data, name):
    rig = Rig.load(shared_data / name)
    motion = flailing(frames=5).retarget(rig)
    motion.save(tmp_path / "out.glb")
    skin = rig.contents.skin()
    np.testing.assert_allclose(skin.at(motion, 4), skinned_vertices(tmp_path / "out.glb", 4), atol=2e-4)
    assert skin.triangles.max() == len(skin.main_joints()) - 1

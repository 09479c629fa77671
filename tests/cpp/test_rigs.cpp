#include <doctest/doctest.h>

#include "default_model.h"
#include "rigs/armature.h"

namespace ardy {
namespace {

TEST_CASE("an armature's feet follow its shins, though they hang from its root") {
  const Skeleton& model = default_model()->info().figure.skeleton;
  std::vector<std::string> names{"Root"};
  std::vector<int> parents{-1};
  std::vector<Vec3> offsets{Vec3::Zero()};
  for (int joint = 0; joint < model.size(); ++joint) {
    const bool is_loose = model.names()[joint].ends_with("Foot");
    names.push_back(model.names()[joint]);
    parents.push_back(is_loose ? 0 : model.parent(joint) + 1);
    offsets.push_back(is_loose ? model.rest_position(joint) : model.offset(joint));
  }
  const Armature armature({names, parents, offsets});
  Retargeter retargeter = make_retargeter(Humanoid(model), armature.humanoid(), false);

  Pose source(model.size());
  source.root = {2, 1.5, 3};
  source.world[model.index("LeftLeg")] = rotation_from_vector({1, 0, 0});
  Pose target(model.size());
  Footprints prints;
  retargeter.apply(source, prints, target);
  std::vector<Vec3> expected(model.size());
  std::vector<Vec3> places(names.size());
  std::vector<Quat> turns(names.size());
  model.positions_from_world(source.root.cast<float>(), source.world, expected);
  armature.pose(target.root.cast<float>(), target.world, places, turns);
  CHECK(places[0].isZero());
  for (int joint = 0; joint < model.size(); ++joint)
    CHECK((places[joint + 1] - expected[joint]).norm() < 1e-3);
}

}  // namespace
}  // namespace ardy

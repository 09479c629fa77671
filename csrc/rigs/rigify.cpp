#include "rigs/rigify.h"

#include <algorithm>
#include <map>
#include <set>

#include "rigs/joint_names.h"

namespace ardy {

std::vector<int> rigify_parents(const JointTree& tree) {
  std::map<std::string, int> bones;
  for (int joint = 0; joint < tree.size(); ++joint) {
    if (tree.names[joint].starts_with("DEF-")) bones[tree.names[joint].substr(4)] = joint;
  }
  for (const char* name : {"spine", "shoulder.L", "shoulder.R", "upper_arm.L", "hand.L", "hand.R"}) {
    if (!bones.contains(name)) return tree.parents;
  }
  const int hips = bones["spine"];
  if (tree.hangs_from(bones["upper_arm.L"], hips)) return tree.parents;

  std::vector<int> spine{hips};
  for (const int joint : tree.below(hips)) {
    if (words_of(tree.names[joint]) == std::vector<std::string>{"def", "spine"}) spine.push_back(joint);
  }
  const Vec3 up = tree.places[spine.back()] - tree.places[hips];
  const auto height = [&](int joint) {
    return (tree.places[joint] - tree.places[bones["shoulder.L"]]).dot(up);
  };
  // The bone that passes the shoulders starts below them.
  int chest = hips;
  for (const int joint : spine) chest = height(joint) < 0 ? joint : chest;

  const auto host = [&](int joint) {
    const std::vector<std::string> words = words_of(tree.names[joint]);
    const std::string part = words.size() > 1 ? words[1] : "";
    const std::string side = tree.names[joint].find(".R") != std::string::npos ? ".R" : ".L";
    if (part == "upper") return bones["shoulder" + side];
    if (part == "f" || part == "palm" || part == "thumb") return bones["hand" + side];
    if (part == "thigh" || part == "pelvis") return hips;
    if (part == "shoulder" || part == "breast") return chest;
    if (height(joint) > 0) return spine.back();  // the face
    return *std::min_element(spine.begin(), spine.end(), [&](int one, int other) {
      return tree.distance(joint, one) < tree.distance(joint, other);
    });
  };
  std::vector<int> parents = tree.parents;
  std::set<int> attached{hips};
  for (int joint = 0; joint < tree.size(); ++joint) {
    if (joint == hips || attached.contains(tree.parents[joint])) {
      attached.insert(joint);
    } else if (tree.names[joint].starts_with("DEF-") && !tree.hangs_from(hips, joint)) {
      parents[joint] = host(joint);
      attached.insert(joint);
    }
  }
  return parents;
}

}  // namespace ardy

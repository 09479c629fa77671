#include "rigs/matching.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "rigs/joint_names.h"

namespace ardy {
namespace {

using enum JointKind;
using Kinds = std::initializer_list<JointKind>;
using Names = std::initializer_list<const char*>;

constexpr std::array kTrunk = {"Hips", "Spine", "Spine1", "Spine2", "Spine3", "Neck"};
constexpr std::array kPaired = {"Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"};

std::string key_of(int side, const char* part) {
  return std::string(side == kNoSide ? "" : side == 0 ? "Left" : "Right") + part;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

bool contains(const std::vector<int>& joints, int joint) {
  return std::find(joints.begin(), joints.end(), joint) != joints.end();
}

std::vector<int> last_of(const std::vector<int>& joints) {
  return {joints.end() - (joints.empty() ? 0 : 1), joints.end()};
}

class Search {
 public:
  Search(const JointTree& tree, const Mapping& mapping) : tree_(tree) {
    for (const std::string& name : tree.names) meanings_.push_back(meaning_of(name));
    for (const auto& [key, name] : mapping) {
      const std::string part = part_named(key);
      const auto named = std::find(tree.names.begin(), tree.names.end(), name);
      if (named == tree.names.end())
        fail("the mapping's ", part, " is ", in_quotes(name), ", which is not among ",
             tree.listed(tree.all()));
      if (!found_.emplace(part, static_cast<int>(named - tree.names.begin())).second)
        fail("the mapping gives ", part, " twice");
    }
  }

  void find_limbs() {
    std::vector<std::string> needed;
    for (const int side : {0, 1}) {
      limb(side, {"Arm", "ForeArm", "Hand"}, {kUpperArm}, kShoulder, {kForearm}, {kFingerBase, kHand});
      limb(side, {"UpLeg", "Leg", "Foot"}, {kThigh, kLeg}, kHip, {kShin, kLeg}, {kFoot});
      const std::optional<int> elbow = find(side, "ForeArm");
      const bool is_handless = elbow && tree_.below(*elbow).empty();
      for (const std::string_view part : {"Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"}) {
        if (part != "Hand" || !is_handless) needed.push_back(key_of(side, "").append(part));
      }
    }
    require(needed);
  }

  // Once the limbs are found.
  Joints body() {
    const std::array shoulders = {at(0, "Arm"), at(1, "Arm")};
    const std::array hips = {at(0, "UpLeg"), at(1, "UpLeg")};
    const std::vector<int> to_root = tree_.shared({shoulders[0], shoulders[1], hips[0], hips[1]});
    if (to_root.empty()) fail("the arms and legs must all hang from one joint, and do not");
    std::vector<int> to_chest = tree_.shared({shoulders[0], shoulders[1]});
    const size_t arms_fork = to_chest.size();
    // A 3ds Max biped hangs its collar bones from the neck.
    while (to_chest.size() > to_root.size() && meanings_[to_chest.back()].kind == kNeck) to_chest.pop_back();
    const int chest = to_chest.back();

    Joints joints;
    joints.pelvis = tree_.shared({hips[0], hips[1]}).back();
    joints.trunk.assign(to_chest.begin() + std::ssize(to_root) - 1, to_chest.end());
    for (const int side : {0, 1}) {
      const std::vector<int> between = path_from(arms_fork, tree_.parents[shoulders[side]]);
      if (!pick(side, "Shoulder", {kCollar, kShoulder}, between) && !between.empty())
        found_[key_of(side, "Shoulder")] = between.back();
      pick(side, "ToeBase", {kToe}, tree_.below(at(side, "Foot")));
      require_chain(chest, side, {"Shoulder", "Arm", "ForeArm", "Hand"});
      require_chain(joints.pelvis, side, {"UpLeg", "Leg", "Foot", "ToeBase"});
      joints.arms[side] = {find(side, "Shoulder"), shoulders[side], at(side, "ForeArm"), find(side, "Hand")};
      joints.legs[side] = {hips[side], at(side, "Leg"), at(side, "Foot"), find(side, "ToeBase")};
    }
    joints.neck = neck_above(chest);
    if (joints.trunk.size() == 1 && joints.neck.size() > 2)
      fail("the arms must hang from the spine, not from ", tree_.listed({chest}), " beside it");
    for (const char* part : kTrunk) {
      const std::optional<int> joint = find(kNoSide, part);
      if (joint && !contains(to_chest, *joint) && !contains(joints.neck, *joint) &&
          !contains(tree_.path(joints.pelvis), *joint))
        fail("the mapping's ", part, ", ", tree_.listed({*joint}), ", is not between the legs and the head");
    }
    if (std::set{shoulders[0], shoulders[1], hips[0], hips[1]}.size() < 4 || contains(to_chest, hips[0]) ||
        contains(to_chest, hips[1]))
      fail("the mapping gives two limbs the same joints");
    return joints;
  }

 private:
  [[nodiscard]] std::optional<int> find(int side, const char* part) const {
    const auto entry = found_.find(key_of(side, part));
    return entry == found_.end() ? std::nullopt : std::optional(entry->second);
  }
  [[nodiscard]] int at(int side, const char* part) const { return found_.at(key_of(side, part)); }
  [[nodiscard]] bool has_rivals(int side, const char* part) const {
    return rivals_.contains(key_of(side, part));
  }

  // The path to `joint`, without its first `depth` joints.
  [[nodiscard]] std::vector<int> path_from(size_t depth, int joint) const {
    std::vector<int> path = tree_.path(joint);
    path.erase(path.begin(), path.begin() + static_cast<int>(std::min(depth, path.size())));
    return path;
  }

  [[nodiscard]] std::vector<int> named(int side, JointKind kind, std::vector<int> among) const {
    std::erase_if(among,
                  [&](int joint) { return meanings_[joint].side != side || meanings_[joint].kind != kind; });
    return among;
  }

  // The topmost joint of the first kind that occurs, unless several branches have one.
  std::optional<int> pick(int side, const char* part, Kinds kinds, const std::vector<int>& among) {
    if (const std::optional<int> known = find(side, part)) return known;
    for (const JointKind kind : kinds) {
      std::vector<int> joints = named(side, kind, among);
      if (joints.empty()) continue;
      const int first = joints.front();
      std::erase_if(joints, [&](int joint) { return tree_.hangs_from(joint, first); });
      if (joints.size() == 1) return found_[key_of(side, part)] = first;
      rivals_[key_of(side, part)] = joints;
      break;
    }
    return std::nullopt;
  }

  // Starts in the middle, since elbows and knees have the least ambiguous names.
  void limb(int side, const std::array<const char*, 3>& parts, Kinds tops, JointKind socket, Kinds middles,
            Kinds ends) {
    const std::vector<int> everything = tree_.all();
    std::set<int> carriers(tree_.parents.begin(), tree_.parents.end());
    carriers.erase(-1);
    std::optional<int> middle = pick(side, parts[1], middles, {carriers.begin(), carriers.end()});
    if (!middle && !has_rivals(side, parts[1])) middle = pick(side, parts[1], middles, everything);
    const std::vector<int> above = middle ? tree_.path(tree_.parents[*middle]) : everything;
    pick(side, parts[0], tops, above);
    // Of several joints that are only called hip or shoulder, the last is the socket.
    if (middle) pick(side, parts[0], {socket}, last_of(above));
    pick(side, parts[2], ends, middle ? tree_.below(*middle) : everything);
  }

  std::vector<int> neck_above(int chest) {
    const std::vector<int> above = tree_.below(chest);
    if (!pick(kNoSide, "Head", {kHead}, above) && !has_rivals(kNoSide, "Head")) {
      // Rigify numbers its spine right up to the head.
      const std::vector<int> spine = named(kNoSide, kSpine, above);
      pick(kNoSide, "Head", {kSpine, kFace}, spine.empty() ? above : last_of(spine));
    }
    require({"Head"});
    require_chain(chest, kNoSide, {"Head"});
    return path_from(tree_.path(chest).size(), at(kNoSide, "Head"));
  }

  void require(const std::vector<std::string>& parts) const {
    std::string missing;
    for (const std::string& part : parts) {
      if (found_.contains(part)) continue;
      missing += (missing.empty() ? "" : ", ") + part;
      if (rivals_.contains(part)) missing += " (one of " + tree_.listed(rivals_.at(part)) + "?)";
    }
    if (missing.empty()) return;
    std::vector<int> spare = tree_.all();
    for (const auto& entry : found_) std::erase(spare, entry.second);
    fail("no joint was matched to ", missing, "; name them in a mapping (--mapping). Unmatched joints: ",
         spare.empty() ? "none" : tree_.listed(spare));
  }

  void require_chain(int upper, int side, Names parts) const {
    for (const char* part : parts) {
      const std::optional<int> lower = find(side, part);
      if (!lower) continue;
      if (!tree_.hangs_from(*lower, upper)) {
        fail("joint ", tree_.listed({*lower}), " must hang from ", tree_.listed({upper}),
             ", and does not: check the hierarchy, and the mapping if there is one");
      }
      upper = *lower;
    }
  }

  const JointTree& tree_;
  std::vector<Meaning> meanings_;
  std::map<std::string, int> found_;
  std::map<std::string, std::vector<int>> rivals_;
};

}  // namespace

std::vector<int> Joints::driven() const {
  std::vector<int> joints{pelvis};
  joints.insert(joints.end(), trunk.begin(), trunk.end());
  joints.insert(joints.end(), neck.begin(), neck.end());
  for (const int side : {0, 1}) {
    for (const std::optional<int> joint : limbs(side)) {
      if (joint) joints.push_back(*joint);
    }
  }
  return joints;
}

std::string part_named(std::string_view key) {
  std::vector<std::string> parts(kTrunk.begin(), kTrunk.end());
  parts.emplace_back("Head");
  for (const int side : {0, 1}) {
    for (const char* part : kPaired) parts.push_back(key_of(side, part));
  }
  std::string known;
  for (const std::string& part : parts) {
    if (lower_case(part) == lower_case(key)) return part;
    known += (known.empty() ? "" : ", ") + part;
  }
  fail("the mapping's key ", in_quotes(key, 60), " is not one of ", known);
}

Joints match_joints(const JointTree& tree, const Mapping& mapping) {
  Search search(tree, mapping);
  search.find_limbs();
  return search.body();
}

}  // namespace ardy

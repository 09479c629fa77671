#include "rigs/matching.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "rigs/joint_names.h"
#include "rigs/shape.h"
#include "rigs/stance.h"

namespace ardy {
namespace {

using enum JointKind;
using Kinds = std::vector<JointKind>;
using Names = std::initializer_list<const char*>;

constexpr std::array kTrunk = {"Hips", "Spine", "Spine1", "Spine2", "Spine3", "Neck"};
constexpr std::array kPaired = {"Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"};

// The three parts of a limb, and the kinds of joint that each may be, the likeliest first.
struct LimbKind {
  const char* top;
  const char* middle;
  const char* end;
  Kinds tops;
  JointKind socket;
  Kinds middles;
  Kinds ends;
};

std::array<LimbKind, 2> limb_kinds() {
  return {{{"Arm", "ForeArm", "Hand", {kUpperArm}, kShoulder, {kForearm}, {kFingerBase, kHand, kPalm}},
           {"UpLeg", "Leg", "Foot", {kThigh, kLeg}, kHip, {kShin, kLeg}, {kFoot}}}};
}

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
    mapped_ = found_;
    for (const int side : {0, 1}) {
      for (const LimbKind& kind : limb_kinds()) limb(side, kind);
    }
  }

  // If the names have left a limb out, its shape may still show it.
  void complete_limbs() {
    std::vector<std::string> needed;
    for (const int side : {0, 1}) {
      for (const char* part : {"Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"}) {
        if (std::string_view(part) != "Hand" || has_rivals(side, part)) needed.push_back(key_of(side, part));
      }
    }
    if (rivals_.empty() &&
        !std::ranges::all_of(needed, [&](const auto& part) { return found_.contains(part); })) {
      if (const std::optional<Joints> shaped = limbs_by_shape(tree_)) adopt(*shaped);
    }
    require(needed);
  }

  void hang_loose_end(int side, const LimbKind& kind, std::vector<int>& parents) const {
    const std::optional<int> top = find(side, kind.top);
    const std::optional<int> middle = find(side, kind.middle);
    const std::optional<int> end = find(side, kind.end);
    if (!top || !middle || (end && tree_.hangs_from(*end, *middle)) || has_rivals(side, kind.end)) return;
    std::vector<int> loose = end ? std::vector{*end} : std::vector<int>();
    for (const JointKind each : kind.ends) {
      if (loose.empty()) loose = named(side, each, tree_.all());
    }
    for (int joint = 0; loose.empty() && kind.socket == kHip && joint < tree_.size(); ++joint) {
      // The IK target may be all the foot that there is.
      if (meanings_[joint].side == side && has_word(tree_.names[joint], {"foot", "ankle"}))
        loose.push_back(joint);
    }
    const float upper = tree_.distance(*top, *middle);
    const auto is_in_a_limb = [&](int joint) {
      return std::ranges::any_of(
          std::array{find(0, "Arm"), find(1, "Arm"), find(0, "UpLeg"), find(1, "UpLeg")},
          [&](std::optional<int> limb) { return limb && tree_.hangs_from(joint, *limb); });
    };
    for (const int joint : loose) {
      const float lower = tree_.distance(*middle, joint);
      if (lower < 0.3F * upper || lower > 3 * upper || is_in_a_limb(joint) ||
          tree_.hangs_from(*middle, joint))
        continue;
      parents[joint] = *middle;
      return;
    }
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
      // SMPL has an ankle, and calls the toes a foot.
      pick(side, "ToeBase", {kToe, kFoot}, tree_.below(at(side, "Foot")));
      require_chain(chest, side, {"Shoulder", "Arm", "ForeArm", "Hand"});
      require_chain(joints.pelvis, side, {"UpLeg", "Leg", "Foot", "ToeBase"});
      joints.arms[side] = {find(side, "Shoulder"), shoulders[side], at(side, "ForeArm"), find(side, "Hand")};
      joints.legs[side] = {hips[side], at(side, "Leg"), at(side, "Foot"), find(side, "ToeBase")};
      if (!joints.arms[side].wrist)
        joints.arms[side].wrist = wrist_by_shape(tree_, shoulders[side], at(side, "ForeArm"));
      add_copies(side, joints);
    }
    joints.neck = neck_of(joints);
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
  std::optional<int> pick(int side, const char* part, const Kinds& kinds, const std::vector<int>& among) {
    if (const std::optional<int> known = find(side, part)) return known;
    for (const JointKind kind : kinds) {
      std::vector<int> joints = named(side, kind, among);
      if (joints.empty()) continue;
      if (std::ranges::any_of(joints, [&](int joint) { return meanings_[joint].is_d_bone; }))
        std::erase_if(joints, [&](int joint) { return !meanings_[joint].is_d_bone; });
      const int first = joints.front();
      std::erase_if(joints, [&](int joint) { return tree_.hangs_from(joint, first); });
      if (joints.size() == 1) return found_[key_of(side, part)] = first;
      rivals_[key_of(side, part)] = joints;
      break;
    }
    return std::nullopt;
  }

  // Starts in the middle, since elbows and knees have the least ambiguous names.
  void limb(int side, const LimbKind& kind) {
    const std::vector<int> everything = tree_.all();
    const std::optional<int> middle = find_middle(side, kind);
    const std::vector<int> above = middle ? tree_.path(tree_.parents[*middle]) : everything;
    pick(side, kind.top, kind.tops, above);
    // Of several joints that are only called hip or shoulder, the last is the socket.
    if (middle) pick(side, kind.top, {kind.socket}, last_of(above));
    pick(side, kind.end, kind.ends, middle ? tree_.below(*middle) : everything);
  }

  std::optional<int> find_middle(int side, const LimbKind& kind) {
    const auto is_on_side = [&](int joint) { return meanings_[joint].side == side; };
    std::vector<int> joints = tree_.all();
    std::erase_if(joints, [&](int joint) {
      if (!is_on_side(joint)) return true;
      // A knee or an elbow that is in no limb is a pole target.
      const std::vector<int> above = tree_.path(tree_.parents[joint]);
      return has_word(tree_.names[joint], {"knee", "elbow"}) && std::ranges::none_of(above, [&](int each) {
               return is_on_side(each) || find(side, kind.top) == each;
             });
    });
    // One that carries nothing is more likely a helper, unless the limb ends there.
    std::vector<int> carriers = joints;
    std::erase_if(carriers, [&](int joint) {
      const std::vector<int> below = tree_.below(joint);
      return below.empty() || (meanings_[joint].kind == kLeg && named(side, kFoot, below).empty() &&
                               !named(side, kShin, below).empty());
    });
    const std::optional<int> middle = pick(side, kind.middle, kind.middles, carriers);
    return middle || has_rivals(side, kind.middle) ? middle : pick(side, kind.middle, kind.middles, joints);
  }

  // Takes the limbs that were found by shape, unless a name that leaves no doubt says otherwise.
  void adopt(const Joints& shaped) {
    std::map<std::string, int> parts = mapped_;
    for (const int lower : {0, 1}) {
      const LimbKind kind = limb_kinds()[lower];
      const auto joint_of = [&](int side, int part) { return shaped.limbs(side)[4 * lower + part]; };
      const int top = 1 - lower;  // an arm starts with its collar bone
      bool is_crossed = false;
      for (const int side : {0, 1}) {
        const std::optional<int> middle = find(side, kind.middle);
        if (middle && meanings_[*middle].kind == kind.middles[0] && middle != joint_of(0, top + 1) &&
            middle != joint_of(1, top + 1))
          return;
        for (const char* part : {kind.top, kind.middle, kind.end}) {
          const int other = joint_of(1 - side, top).value_or(0);
          const auto own = mapped_.find(key_of(side, part));
          is_crossed |= own != mapped_.end() && contains(tree_.path(own->second), other);
        }
      }
      for (const int side : {0, 1}) {
        for (int part = top; part < 4; ++part) {
          if (const std::optional<int> joint = joint_of(is_crossed ? 1 - side : side, part))
            parts.emplace(key_of(side, kPaired[4 * lower + part]), *joint);
        }
      }
    }
    found_ = std::move(parts);
  }

  // An MMD model's skin follows its D bones, and what else it has may follow the bones that they copy.
  void add_copies(int side, Joints& joints) const {
    const auto limbs = joints.limbs(side);
    for (const std::optional<int> joint : limbs) {
      if (!joint || !meanings_[*joint].is_d_bone) continue;
      for (const int other : named(side, meanings_[*joint].kind, tree_.below(joints.pelvis))) {
        if (!meanings_[other].is_d_bone && std::ranges::find(limbs, other) == limbs.end())
          joints.copies.emplace_back(other, *joint);
      }
    }
  }

  // It needs all but the neck.
  std::vector<int> neck_of(const Joints& joints) {
    const int chest = joints.trunk.back();
    const std::vector<int> above = tree_.below(chest);
    if (!pick(kNoSide, "Head", {kHead}, above) && !has_rivals(kNoSide, "Head")) {
      // Rigify numbers its spine right up to the head.
      const std::vector<int> spine = named(kNoSide, kSpine, above);
      pick(kNoSide, "Head", {kSpine, kFace}, spine.empty() ? above : last_of(spine));
    }
    if (has_rivals(kNoSide, "Head")) require({"Head"});
    std::optional<int> head = find(kNoSide, "Head");
    if (head == chest) return {};
    require_chain(chest, kNoSide, {"Head"});
    if (!head && is_standing(tree_.places, joints)) head = head_by_shape(tree_, joints);
    if (!head) head = pick(kNoSide, "Head", {kNeck}, last_of(named(kNoSide, kNeck, above)));
    return head ? path_from(tree_.path(chest).size(), *head) : std::vector<int>();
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
  std::map<std::string, int> mapped_;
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
  for (const auto& copy : copies) joints.push_back(copy.first);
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

std::vector<int> limb_parents(const JointTree& tree, const Mapping& mapping) {
  const Search search(tree, mapping);
  std::vector<int> parents = tree.parents;
  for (const int side : {0, 1}) {
    for (const LimbKind& kind : limb_kinds()) search.hang_loose_end(side, kind, parents);
  }
  return parents;
}

Joints match_joints(const JointTree& tree, const Mapping& mapping) {
  Search search(tree, mapping);
  search.complete_limbs();
  return search.body();
}

}  // namespace ardy

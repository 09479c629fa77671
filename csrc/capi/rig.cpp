#include "capi/rig.h"

#include <algorithm>
#include <set>

#include "capi/handles.h"
#include "rigs/fingers.h"

namespace ardy::capi {
namespace {

constexpr int kMostRigJoints = 4096;
constexpr int kMostSolePoints = 1024;
constexpr float kUnevenScale = 1e-3F;

Humanoid humanoid_of(const Figure& model) {
  if (!model.humanoid) fail("this model is not of a humanoid, so it cannot drive a rig");
  return Humanoid(model.skeleton);
}

// The joints depth first, after a -1 from which the roots hang.
std::vector<int> parents_first(const ardy_rig_description& given) {
  std::vector<std::vector<int>> children(given.joints + 1);
  for (int joint = given.joints - 1; joint >= 0; --joint) {
    const int parent = given.parents[joint];
    if (parent < -1 || parent >= given.joints)
      fail("joint '", given.names[joint], "' has parent ", parent, ", but the rig has ", given.joints,
           " joints");
    children[parent + 1].push_back(joint);
  }
  std::vector<int> order;
  for (std::vector pending{-1}; !pending.empty();) {
    order.push_back(pending.back());
    pending.pop_back();
    pending.insert(pending.end(), children[order.back() + 1].begin(), children[order.back() + 1].end());
  }
  if (std::ssize(order) <= given.joints) fail("the rig's parents form a circle");
  return order;
}

// The parts of the body, and the forearms' twist joints.
std::vector<bool> turning_joints(const Humanoid& body, bool fingers) {
  std::vector<bool> turns(body.skeleton.size());
  const auto& [left, right] = body.joints.arms;
  for (int joint = 0; joint < body.skeleton.size(); ++joint)
    turns[joint] = body.skeleton.parent(joint) == left.elbow || body.skeleton.parent(joint) == right.elbow;
  for (const int joint : body.joints.driven()) turns[joint] = true;
  for (const Knuckle& knuckle : fingers ? knuckles_of(body) : std::vector<Knuckle>())
    turns[knuckle.joint] = true;
  return turns;
}

std::vector<SolePoint> sole_of(const Axes& axes, const float* values, int count, const char* name) {
  if (count < 0 || count > kMostSolePoints)
    fail("'", name, "' must have from 0 to ", kMostSolePoints, " points, not ", count);
  std::vector<SolePoint> points;
  for (; std::ssize(points) < count; values += 5) {
    const Vec3 place = axes.ours(Vec3(required(values, name))) / axes.units();
    const auto is_share = [](float share) { return share >= 0 && share <= 1; };
    if (!place.allFinite() || !is_share(values[3]) || !is_share(values[4]))
      fail("each point of '", name, "' needs a finite place, and two shares from 0 to 1");
    points.push_back({place, values[3], values[4]});
  }
  return points;
}

std::optional<Soles> soles_of(const Axes& axes, const ardy_rig_description& given) {
  if (given.left_sole_points == 0 && given.right_sole_points == 0) return std::nullopt;
  return Soles{sole_of(axes, given.left_sole, given.left_sole_points, "left_sole"),
               sole_of(axes, given.right_sole, given.right_sole_points, "right_sole")};
}

void check_description(const ardy_rig_description& given) {
  if (given.joints < 1 || given.joints > kMostRigJoints)
    fail("a rig must have from 1 to ", kMostRigJoints, " joints, not ", given.joints);
  required(given.parents, "parents");
  required(given.translations, "translations");
  for (int joint = 0; joint < given.joints; ++joint)
    required(required(given.names, "names")[joint], "names[i]");
}

}  // namespace

Armature Rig::armature_of(const Axes& axes, const ardy_rig_description& given) {
  check_description(given);
  given_ = parents_first(given);
  joints_.resize(given.joints);
  std::vector<std::string> names{"(origin)"};
  std::set<std::string> taken(names.begin(), names.end());
  std::vector<int> parents{-1};
  std::vector<Vec3> offsets{Vec3::Zero()};
  std::vector<Vec3> scales{Vec3::Ones()};
  std::vector<Quat> rest{Quat::Identity()};
  Mapping mapping;
  for (const std::ptrdiff_t index : std::span(given_).subspan(1)) {
    Joint& joint = joints_[index];
    joint.row = static_cast<int>(names.size());
    std::string& name = names.emplace_back(given.names[index]);
    while (!taken.insert(name).second) name.append("_").append(std::to_string(index));
    if (given.roles != nullptr && given.roles[index] != nullptr)
      mapping.emplace_back(given.roles[index], name);
    parents.push_back(given.parents[index] < 0 ? 0 : joints_[given.parents[index]].row);
    joint.scale = scales[parents.back()];
    joint.translation = axes.ours(Vec3(given.translations + 3 * index));
    offsets.emplace_back(joint.translation.cwiseProduct(joint.scale) / axes.units());
    // A change of axes moves a scale's factors, and does not negate them.
    const Vec3 scale = given.scales != nullptr ? Vec3(given.scales + 3 * index) : Vec3::Ones();
    scales.emplace_back(
        axes.ours(scale).cwiseProduct(axes.ours<float>(Vec3::Ones())).cwiseProduct(joint.scale));
    rest.push_back(given.rotations != nullptr ? axes.ours(Quat(given.rotations + 4 * index))
                                              : Quat(Quat::Identity()));
    if (!is_unit(rest.back())) fail("the rotation of joint '", name, "' is not a unit quaternion");
  }
  try {
    return Armature({std::move(names), std::move(parents), std::move(offsets)}, std::move(rest), mapping,
                    soles_of(axes, given));
  } catch (const Error& error) {
    std::string message = error.what();
    constexpr std::string_view kPythonsAdvice = "a mapping (--mapping)";
    if (const size_t at = message.find(kPythonsAdvice); at != std::string::npos)
      message.replace(at, kPythonsAdvice.size(), "the description's 'roles'");
    // A mirrored limb points the wrong way, so it is refused before its scale is looked at.
    for (const int index : std::span(given_).subspan(1)) {
      if (joints_[index].scale.minCoeff() < 0)
        fail(message, "; joint '", given.names[given.parents[index]], "' has a mirrored scale");
    }
    fail(message);
  }
}

Rig::Rig(const Figure& model, const Axes& axes, const ardy_rig_description& given)
    : model_(humanoid_of(model)),
      armature_(armature_of(axes, given)),
      retargeter_(make_retargeter(model_, armature_.humanoid(), given.no_fingers == 0)),
      driven_(given.joints),
      units_(axes.units()) {
  const Skeleton& all = armature_.given();
  const Skeleton& humanoid = armature_.humanoid().skeleton;
  const std::vector<bool> turns = turning_joints(armature_.humanoid(), given.no_fingers == 0);
  for (int own = 0; own < humanoid.size(); ++own) {
    const int row = all.index(humanoid.names()[own]);
    if (row == 0) fail("the rig has no joint from which both the legs and the trunk hang");
    const int index = humanoid_joints_.emplace_back(given_[row]);
    joints_[index].follows_hips = true;
    joints_[index].moves = own == 0 || given_[all.parent(row)] != humanoid_joints_[humanoid.parent(own)];
    driven_[index] = joints_[index].moves || turns[own] ? 1 : 0;
  }
  check_scales();
}

// Hair and props only follow, so their scale need not be even.
void Rig::check_scales() const {
  const Skeleton& all = armature_.given();
  std::vector<bool> carries(all.size());
  for (int row = all.size() - 1; row > 0; --row)
    carries[all.parent(row)] = carries[all.parent(row)] || carries[row] || driven_[given_[row]] != 0;
  for (int row = 1; row < all.size(); ++row) {
    const Vec3& scale = joints_[given_[row]].scale;
    const bool is_even = scale.minCoeff() > 0 && scale.maxCoeff() <= (1 + kUnevenScale) * scale.minCoeff();
    if (carries[all.parent(row)] && !is_even) {
      fail("joint '", all.names()[all.parent(row)],
           "' has an uneven or mirrored scale: apply the scale before exporting");
    }
  }
}

std::vector<Leg> Rig::legs() const {
  std::vector<Leg> legs;
  for (const Joints::Leg& leg : armature_.humanoid().joints.legs)
    legs.push_back({{leg.hip, leg.knee, leg.ankle}, leg.toe.value_or(leg.ankle)});
  return legs;
}

void Rig::Scratch::fit(const Rig& rig) {
  positions.resize(std::max(positions.size(), rig.given_.size()));
  world.resize(positions.size());
}

void Rig::write(const Pose& pose, double size, Scratch& scratch, const JointRows& out) const {
  const Skeleton& all = armature_.given();
  const std::span world = std::span(scratch.world).first(all.size());
  // The hips' place is added in doubles, so that the body is as steady far from the origin.
  armature_.pose(Vec3::Zero(), pose.world, std::span(scratch.positions).first(all.size()), world);
  const auto place = [&](int row) -> Place {
    const bool follows = row > 0 && joints_[given_[row]].follows_hips;
    return scratch.positions[row].cast<double>() + (follows ? pose.root : Place::Zero());
  };
  for (int index = 0; index < this->size(); ++index) {
    const Joint& joint = joints_[index];
    const int parent = all.parent(joint.row);
    if (out.rotations != nullptr) out.rotations[index] = world[parent].conjugate() * world[joint.row];
    if (out.world_rotations != nullptr) out.world_rotations[index] = world[joint.row];
    if (out.positions != nullptr) out.positions[index] = (size * place(joint.row)).cast<float>();
    if (out.translations == nullptr) continue;
    out.translations[index] = joint.translation;
    if (joint.moves) {
      const Vec3 step = (units_ * (place(joint.row) - place(parent))).cast<float>();
      out.translations[index] = (world[parent].conjugate() * step).cwiseQuotient(joint.scale);
    }
  }
}

Pose Rig::read(const Place& hips, std::span<const Quat> rotations) const {
  const Skeleton& all = armature_.given();
  std::vector<Quat> world(all.size(), Quat::Identity());
  for (int row = 1; row < all.size(); ++row) world[row] = world[all.parent(row)] * rotations[given_[row]];
  Pose pose(static_cast<int>(humanoid_joints_.size()));
  pose.root = hips;
  std::ranges::transform(humanoid_joints_, pose.world.begin(),
                         [&](int index) { return world[joints_[index].row]; });
  return pose;
}

void Rig::to_model(const Figure& model, std::span<Pose> frames) const {
  Retargeter back = make_retargeter(armature_.humanoid(), model_, false);
  Footprints prints;
  std::vector<Vec3> positions(model.skeleton.size());
  for (Pose& frame : frames) {
    Pose own(model_.skeleton.size());
    back.apply(frame, prints, own);
    model.skeleton.positions_from_world(Vec3::Zero(), own.world, positions);
    own.heading = model.heading(positions);
    frame = std::move(own);
  }
}

}  // namespace ardy::capi

using namespace ardy;
using namespace ardy::capi;

ardy_status ardy_rig_create(const ardy_model* model, const ardy_rig_description* description,
                            ardy_rig** rig) {
  return created(rig, "rig", [&] {
    const LoadedModel& loaded = *required(model, "model")->loaded;
    const ardy_rig_description given =
        read_struct(required(description, "description"), "ardy_rig_description");
    return std::make_unique<ardy_rig>(
        ardy_rig{model->loaded, std::make_shared<const Rig>(loaded.info().figure, loaded.axes, given)});
  });
}

void ardy_rig_destroy(ardy_rig* rig) { delete rig; }

ardy_status ardy_rig_describe(const ardy_rig* rig, ardy_rig_info* info) {
  return guarded([&] {
    const Rig& own = *required(rig, "rig")->rig;
    write_struct(info, "ardy_rig_info",
                 {.size = 0,
                  .joints = own.size(),
                  .hips = own.hips(),
                  .stride = own.retargeter().scale(),
                  .driven = own.driven().data()});
  });
}

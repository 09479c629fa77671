#include "animation/footsteps.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ardy {
namespace {

// Metres.
constexpr float kHalfWidth = 0.04F;
constexpr float kHeelRoom = 0.09F;  // behind the ankle
constexpr float kToeRoom = 0.11F;   // beyond the toe joint
constexpr float kMargin = 0.03F;
constexpr float kEven = 0.006F;    // a foothold that is no rougher is taken as it is
constexpr float kUneven = 0.015F;  // a planted foot that has slid onto worse looks for a better one
constexpr float kSearchStep = 0.02F;
// Metres in a frame, by which a foot may come to its foothold if that was not foreseen.
constexpr float kFastestLanding = 0.2F;
constexpr float kFastestSettling = 0.05F;
// A swing's progress is the way that the foot covers, and this for each frame, so that a slow one rises too.
constexpr float kProgressPerFrame = 0.06F;
// Of its progress. A toe that starts against a riser brushes it, and is not snatched up.
constexpr float kSteepestSwing = 1;
constexpr int kChecksPerFrame = 3;
// Of roughness, for each metre.
constexpr float kShiftCost = 0.03F;
constexpr float kChangeCost = 0.9F;
constexpr float kOverhangCost = 0.05F;
constexpr float kEdgeCost = 0.25F;
constexpr float kStubCost = 0.3F;
// Of `max_shift`. A foot that has chosen its tread goes this far to stay on it.
constexpr float kLateShift = 1.5F;
// A wall or a drop is a change of over `max_step` within this many probes, which are `kProbe` metres apart.
constexpr int kProbesAcrossWall = 3;
constexpr float kProbe = 0.1F;
constexpr int kMostProbes = 40;

Slope level(const Vec3& vector) { return {vector.x(), vector.z()}; }

Slope at_most(const Slope& vector, float length) {
  return vector.norm() > length ? Slope(vector * (length / vector.norm())) : vector;
}

struct Fit {
  Foothold hold;
  float roughness = 0;  // how far the sole is from lying on the ground
  float tightness = 0;  // the cost of the edges around it
};

}  // namespace

struct Footsteps::Scene {
  // The game may yet stop the body, so until that crosses a wall or a drop, the ground goes on as before it.
  [[nodiscard]] float height(const Slope& point) const {
    const float ground = surface.height(origin + point.cast<double>());
    if (ground == base) return ground;
    // A point on the face of a wall is at a harmless height itself.
    const Slope beyond = point + kProbe * point.normalized();
    const float further = surface.height(origin + beyond.cast<double>());
    if (!(std::max(std::abs(ground - base), std::abs(further - base)) > style.max_step)) return ground;
    const int probes = static_cast<int>(std::min<float>(beyond.norm() / kProbe, kMostProbes)) + 1;
    std::array<float, kProbesAcrossWall> behind{};
    behind.fill(base);
    for (int probe = 1; probe <= probes; ++probe) {
      const float here = surface.height(origin + beyond.cast<double>() * probe / probes);
      const float before = std::exchange(behind[probe % kProbesAcrossWall], here);
      if (std::abs(here - before) > style.max_step) return before;
    }
    return ground;
  }

  [[nodiscard]] Fit fit(const FlatFoot& foot, const Slope& shift) const {
    const Slope ankle = level(foot.print) + shift;
    const Slope ahead = level(foot.forward);
    const Slope left(ahead.y(), -ahead.x());
    const Slope middle = length / 2 * ahead;
    const std::array<Slope, 4> points{Slope::Zero(), length * ahead, middle + kHalfWidth * left,
                                      middle - kHalfWidth * left};
    std::array<float, 4> heights{};
    std::ranges::transform(points, heights.begin(),
                           [&](const Slope& point) { return height(ankle + point); });
    const Slope slope = at_most(
        (heights[1] - heights[0]) / length * ahead + (heights[2] - heights[3]) / (2 * kHalfWidth) * left,
        steepest);
    Fit result{{shift, slope, std::max(heights[0], heights[1] - slope.dot(points[1]))}};
    for (size_t index = 0; index < points.size(); ++index)
      result.roughness += std::abs(result.hold.height + slope.dot(points[index]) - heights[index]);
    // The heel and the tip may hang over an edge, but there should be room for a small slip.
    const auto mind = [&](const Slope& point, float overhang_cost) {
      const float gap = result.hold.height + slope.dot(point) - height(ankle + point);
      result.tightness += std::max(-kStubCost * gap, overhang_cost * gap);
    };
    mind(-kHeelRoom * ahead, kOverhangCost);
    mind((length + kToeRoom) * ahead, kOverhangCost);
    for (const float side : {-1.0F, 1.0F}) {
      mind(middle + side * (length / 2 + kMargin) * ahead, kEdgeCost);
      mind(middle + side * (kHalfWidth + kMargin) * left, kEdgeCost);
    }
    return result;
  }

  // Searches along the foot and across it. The fewer `frames` there are until the foot is down, the more it
  // keeps to the shift that it `meant` to take.
  [[nodiscard]] Foothold find(const FlatFoot& foot, const Slope& meant, int frames) const {
    const Slope lead = at_most(foot.lead, style.max_shift);
    const float reluctance = kChangeCost / (1 + static_cast<float>(frames * frames) / 2);
    const auto cost = [&](const Fit& each) {
      return each.roughness + each.tightness + kShiftCost * (each.hold.shift - lead).norm() +
             reluctance * (each.hold.shift - meant).norm();
    };
    Fit best = fit(foot, lead);
    if (best.roughness + best.tightness <= kEven && (meant - lead).norm() < kSearchStep) return best.hold;
    const auto search = [&](const Slope& middle, float radius) {
      const Slope ahead = kSearchStep * level(foot.forward);
      const auto steps = static_cast<int>(radius / kSearchStep + 1e-3F);
      for (int step = -steps; step <= steps; ++step) {
        for (const Slope& way : {ahead, Slope(ahead.y(), -ahead.x())}) {
          const Slope shift = middle + static_cast<float>(step) * way;
          if ((shift - lead).norm() > kLateShift * style.max_shift) continue;
          if (const Fit each = fit(foot, shift); cost(each) < cost(best)) best = each;
        }
      }
    };
    search(meant, style.max_shift / 2);
    search(lead, style.max_shift);
    return best.hold;
  }

  const Surface& surface;
  Ground origin;
  TerrainStyle style;
  float steepest;
  float base;  // the ground under the body
  float length;
};

Horizon<Foothold> Footsteps::plan(const Surface& surface, const Ground& origin,
                                  const Horizon<FlatFoot>& feet) {
  const TerrainStyle style = surface.style();
  const Scene scene{.surface = surface,
                    .origin = origin,
                    .style = style,
                    .steepest = std::tan(style.max_tilt),
                    .base = surface.height(origin),
                    .length = length_};
  if (!has_last_) {
    last_ = scene.find(feet[0], feet[0].lead, kHorizon);
    last_sole_ = feet[0].sole;
    last_origin_ = origin;
    aim_ = last_.shift;
    was_planted_ = feet[0].planted;
  }
  const Ground travel = origin - last_origin_;
  for (Vec3& point : last_sole_) point -= Place(travel.x(), 0, travel.y()).cast<float>();

  Horizon<Foothold> holds;
  Slope aim = at_most(feet[0].lead, style.max_shift);
  bool has_landed = false;
  for (int frame = 0; frame < kHorizon; ++frame) {
    if (feet[frame].planted) {
      holds[frame] = frame == 0 ? stay(scene, feet[0]) : holds[frame - 1];
      continue;
    }
    const int first = frame;
    while (frame < kHorizon - 1 && !feet[frame].planted) ++frame;
    if (feet[frame].planted) {
      holds[frame] =
          scene.find(feet[frame], first == 0 && was_planted_ && frame < 3 ? last_.shift : aim_, frame);
      if (!std::exchange(has_landed, true)) aim = holds[frame].shift;
    } else {
      const Fit beyond = scene.fit(feet[frame], at_most(feet[frame].lead, style.max_shift));
      holds[frame] = beyond.hold;
      holds[frame].slope *= std::max(0.0F, 1 - (beyond.roughness + beyond.tightness) / (2 * kUneven));
    }
    swing(scene, feet, first, frame, holds);
  }
  has_last_ = true;
  was_planted_ = feet[0].planted;
  last_ = holds[0];
  last_sole_ = feet[0].sole;
  last_origin_ = origin;
  aim_ = aim;
  return holds;
}

Foothold Footsteps::stay(const Scene& scene, const FlatFoot& foot) const {
  const Slope shift = was_planted_ ? last_.shift : aim_;
  const Fit here = scene.fit(foot, shift);
  const Foothold wanted = here.roughness > kUneven || !was_planted_ ? scene.find(foot, shift, 0) : here.hold;
  const float most = was_planted_ ? kFastestSettling : kFastestLanding;
  return {last_.shift + at_most(wanted.shift - last_.shift, most),
          last_.slope + at_most(wanted.slope - last_.slope, most / length_),
          std::clamp(wanted.height, last_.height - most, last_.height + most)};
}

// Fills in the frames from `first` until `last`, whose foothold is known.
void Footsteps::swing(const Scene& scene, const Horizon<FlatFoot>& feet, int first, int last,
                      Horizon<Foothold>& holds) const {
  const Foothold start = first == 0 ? last_ : holds[first - 1];
  const auto sole_before = [&](int frame) -> const std::array<Vec3, 3>& {
    return frame == 0 ? last_sole_ : feet[frame - 1].sole;
  };
  Horizon<float> strides{};
  float whole = 0;
  for (int frame = first; frame <= last; ++frame) {
    strides[frame] = level(feet[frame].sole[1] - sole_before(frame)[1]).norm() + kProgressPerFrame;
    whole += strides[frame];
  }

  // How high the foot must be lifted, a few times in each frame, since frames are interpolated.
  struct Check {
    float progress, height;
  };
  std::array<Check, size_t{kHorizon} * kChecksPerFrame> checks{};
  size_t count = 0;
  float progress = 0;
  for (int frame = first; frame <= last; ++frame) {
    Foothold hold;
    for (int part = 1; part <= kChecksPerFrame; ++part) {
      const float share = static_cast<float>(part) / kChecksPerFrame;
      progress += strides[frame] / kChecksPerFrame;
      hold.shift = start.shift + progress / whole * (holds[last].shift - start.shift);
      hold.slope = start.slope + progress / whole * (holds[last].slope - start.slope);
      const Quat tilt = tilt_of(hold.slope);
      const Vec3 print =
          feet[frame].print -
          (1 - share) * (feet[frame].sole[1] - sole_before(frame)[1]).cwiseProduct(Vec3(1, 0, 1));
      float height = -HUGE_VALF;
      for (size_t index = 0; index < 3; ++index) {
        Vec3 point =
            sole_before(frame)[index] + share * (feet[frame].sole[index] - sole_before(frame)[index]);
        point.y() = std::max(0.0F, point.y() - scene.style.clearance);
        point = print + tilt * (point - print);
        height = std::max(height, scene.height(level(point) + hold.shift) - point.y());
      }
      checks[count++] = {progress, height};
    }
    if (frame < last) holds[frame] = hold;
  }
  if (!feet[last].planted) holds[last].height = std::max(holds[last].height, checks[count - 1].height);
  checks[count - 1].height = holds[last].height;

  float height = start.height;
  progress = 0;
  for (int frame = first; frame < last; ++frame) {
    float steepest = -HUGE_VALF;
    float highest = height;
    for (size_t index = static_cast<size_t>(frame - first) * kChecksPerFrame; index < count; ++index) {
      steepest = std::max(steepest, (checks[index].height - height) / (checks[index].progress - progress));
      highest = std::max(highest, checks[index].height);
    }
    holds[frame].height = height =
        std::min(height + std::min(steepest, kSteepestSwing) * strides[frame], highest);
    progress += strides[frame];
  }
}

void Footsteps::move(const Placement& placement, float rise) {
  for (Slope* vector : {&last_.shift, &last_.slope, &aim_})
    *vector = turned(vector->cast<double>(), placement.turn).cast<float>();
  for (Vec3& point : last_sole_) point = placement.rotation() * point;
  last_origin_ = placement(last_origin_);
  last_.height += rise;
}

}  // namespace ardy

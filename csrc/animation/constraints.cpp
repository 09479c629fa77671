#include "animation/constraints.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/archive.h"
#include "base/error.h"

namespace ardy {
namespace {

constexpr double kLatestTime = 1e9;

struct Between {
  size_t before;
  size_t after;
  double share;
};

Between locate(const std::vector<double>& times, double seconds) {
  const auto after =
      static_cast<size_t>(std::upper_bound(times.begin(), times.end(), seconds) - times.begin());
  if (after == 0) return {0, 0, 0};
  if (after == times.size()) return {after - 1, after - 1, 0};
  return {after - 1, after, (seconds - times[after - 1]) / (times[after] - times[after - 1])};
}

}  // namespace

Ground ground_at(const Constraint& constraint, double seconds) {
  const auto [before, after, share] = locate(constraint.times, seconds);
  return constraint.ground[before] + share * (constraint.ground[after] - constraint.ground[before]);
}

double heading_at(const Constraint& constraint, double seconds) {
  const auto [before, after, share] = locate(constraint.times, seconds);
  return constraint.headings[before] +
         share * wrapped(constraint.headings[after] - constraint.headings[before]);
}

Place FrameGoal::world_position(int joint) const {
  const Ground origin = joints[joint].from_root ? ground.value_or(Ground::Zero()) : Ground::Zero();
  return joints[joint].position.value_or(Place::Zero()) + Place(origin.x(), 0, origin.y());
}

void ConstraintSet::check(const Constraint& constraint) const {
  const size_t count = constraint.times.size();
  if (count == 0) fail("a constraint needs at least one time");
  for (size_t index = 0; index < count; ++index) {
    const double time = constraint.times[index];
    if (!(time >= 0 && time < kLatestTime))
      fail("a constraint's time must be finite and not negative, and under ", kLatestTime, " s, not ", time);
    if (index > 0 && time <= constraint.times[index - 1]) {
      fail("a trajectory's times must rise, but ", time, " follows ", constraint.times[index - 1]);
    }
  }
  for (const size_t size : {constraint.ground.size(), constraint.headings.size()}) {
    if (size != 0 && size != count)
      fail("a trajectory has ", count, " times but ", size, " positions or headings");
  }
  for (const Ground& ground : constraint.ground) check_place("a constraint's position", ground);
  if (!constraint.heights.empty() && constraint.heights.size() != constraint.ground.size())
    fail("a trajectory has ", constraint.ground.size(), " positions but ", constraint.heights.size(),
         " heights");
  for (const double height : constraint.heights) check_height("a constraint's height", height);
  for (const double heading : constraint.headings) check_heading("a constraint's heading", heading);
  for (const JointGoal& goal : constraint.joints) {
    if (goal.joint < 0 || goal.joint >= joints_)
      fail("a constraint names joint ", goal.joint, " of ", joints_);
    if (goal.from_root && constraint.ground.empty())
      fail("a joint placed from the root needs the root's place");
    if (goal.position) check_place("a constraint's position", *goal.position);
    if (goal.rotation && !std::isnormal(goal.rotation->norm())) {
      fail("a constraint's rotation must be a finite, non-zero quaternion, not (",
           goal.rotation->coeffs().transpose(), ")");
    }
  }
}

void ConstraintSet::add(Constraint constraint) {
  check(constraint);
  for (JointGoal& goal : constraint.joints) {
    if (goal.rotation) goal.rotation->normalize();
  }
  const double first = constraint.times.front();
  const double last = constraint.times.back();
  constraints_.insert(first, last, std::make_shared<const Constraint>(std::move(constraint)));
}

void ConstraintSet::state(Archive& archive, Frame first) {
  std::vector<Entry> entries;
  if (!archive.loads()) {
    find(first, std::numeric_limits<Frame>::max(), [&](const Entry& entry) {
      entries.push_back(entry);
      return false;
    });
    std::ranges::sort(entries, {}, &Entry::rank);
  }
  archive(clock_, placement_);
  entries.resize(archive.count(entries.size()));
  for (Entry& entry : entries) {
    archive(entry.value);
    if (!archive.loads()) continue;
    check(*entry.value);
    constraints_.insert(entry.value->times.front(), entry.value->times.back(), entry.value);
  }
}

Frame ConstraintSet::frame_at(double seconds) const { return std::llround((seconds - clock_) * fps_); }

bool ConstraintSet::goal_at(Frame frame, FrameGoal& goal) const {
  goal.ground.reset();
  goal.heading.reset();
  for (int joint = 0; joint < joints_; ++joint)
    goal.joints[joint] = {joint, std::nullopt, std::nullopt, false};
  bool found = frame >= route_.first && frame - route_.first < std::ssize(route_.points);
  if (found) {
    goal.ground = route_.points[frame - route_.first].position;
    goal.heading = route_.points[frame - route_.first].heading;
  }
  const double seconds = seconds_at(frame);
  std::ranges::fill(goal.ranks, std::array<std::uint64_t, 2>{});
  std::array<std::uint64_t, 2> root_ranks{};
  find(frame, frame + 1, [&](const Entry& entry) {
    const auto wins = [&](std::uint64_t& rank) { return (rank = std::max(rank, entry.rank)) == entry.rank; };
    const Constraint& constraint = *entry.value;
    found = true;
    if (!constraint.ground.empty() && wins(root_ranks[0]))
      goal.ground = placement_(ground_at(constraint, seconds));
    if (!constraint.headings.empty() && wins(root_ranks[1]))
      goal.heading = heading_at(constraint, seconds) + placement_.turn;
    for (const JointGoal& asked : constraint.joints) {
      JointGoal& merged = goal.joints[asked.joint];
      if (asked.position && wins(goal.ranks[asked.joint][0])) {
        const Placement carried = asked.from_root ? Placement{Ground::Zero(), placement_.turn} : placement_;
        merged.position = carried(*asked.position);
        merged.from_root = asked.from_root;
      }
      if (asked.rotation && wins(goal.ranks[asked.joint][1]))
        merged.rotation = placement_.rotation() * *asked.rotation;
    }
    return false;  // so as to see them all
  });
  return found;
}

std::optional<Frame> ConstraintSet::next_frame(Frame from, Frame to, bool joints_only) const {
  Frame earliest = to;
  if (!joints_only && !route_.points.empty() && from < route_.first + std::ssize(route_.points)) {
    earliest = std::min(to, std::max(from, route_.first));
  }
  const auto wanted = [&](const Entry& entry) { return !joints_only || !entry.value->joints.empty(); };
  if (const Entry* next = find(from, earliest, wanted)) earliest = std::max(from, frame_at(next->first));
  return earliest < to ? std::optional(earliest) : std::nullopt;
}

std::optional<Frame> ConstraintSet::next_moment(Frame from, Frame to) const {
  const Entry* next = find(from, to, [](const Entry& entry) { return entry.first == entry.last; });
  return next != nullptr ? std::optional(frame_at(next->first)) : std::nullopt;
}

}  // namespace ardy

#include "live/crowd.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace ardy {
namespace {

constexpr double kLongestStep = 60;

// The worker looks at the playheads this often, since waking it from `advance` would cost a system call.
constexpr auto kPollInterval = std::chrono::milliseconds(8);
// Fewer are played sooner than a thread wakes.
constexpr int kMembersPerThread = 200;
constexpr double kUsualBlend = 0.4;
constexpr double kLongestBlend = 5;

int blend_frames(double seconds, int fps) {
  if (!(seconds >= 0 && seconds <= kLongestBlend))
    fail("blend_seconds must be from 0 to ", kLongestBlend, ", not ", seconds);
  return std::max(static_cast<int>(std::lround(seconds * fps)), 1);
}

bool has_frames(Channel& channel) {
  return channel.plans.latest().end > channel.playhead + Cleanup::kLookAhead;
}

void check_steering(const std::optional<Steering>& steering) {
  if (steering && !std::isfinite(steering->velocity.norm() + steering->facing.value_or(0)))
    fail("a steering velocity and facing must be finite");
}

}  // namespace

Crowd::Crowd(std::shared_ptr<const Model> model, const SamplingOptions& sampling, int capacity, bool realtime,
             std::optional<double> blend_seconds)
    : model_(std::move(model)),
      sampling_(sampling),
      capacity_(capacity),
      realtime_(realtime),
      blend_frames_(blend_frames(blend_seconds.value_or(kUsualBlend), info().fps)),
      players_(std::min(model_->pool().threads(), capacity / kMembersPerThread)),
      bodies_(info().figure.skeleton, players_.threads()),
      planner_(*model_, sampling, capacity, realtime) {
  if (realtime) worker_ = std::thread([this] { work_until_stopped(); });
}

Crowd::~Crowd() { stop_worker(); }

void Crowd::stop_worker() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (worker_.joinable()) worker_.join();
}

void Crowd::work_until_stopped() {
  std::unique_lock lock(mutex_);
  while (!stopping_ && !failure_) {
    auto joining = std::exchange(joining_, {});
    woken_ = false;
    lock.unlock();
    bool worked = false;
    std::exception_ptr failure;
    try {
      for (auto& entrant : joining) planner_.admit(std::move(entrant));
      worked = planner_.work();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    failed_ = failure != nullptr;
    worked_.notify_all();
    if (!worked && !failure) wake_.wait_for(lock, kPollInterval, [this] { return woken_ || stopping_; });
  }
}

void Crowd::wake_worker() {
  planner_.notice();
  // A tick may bring a command for every member. The worker clears the flag before it reads any orders.
  if (!realtime_ || woken_ || woken_.exchange(true)) return;
  // Having held the lock, we know that the worker has either seen the flag or begun to wait.
  {
    const std::scoped_lock lock(mutex_);
  }
  wake_.notify_one();
}

void Crowd::check_process() const {
  if (lost_in_fork()) fail("a real-time stream does not survive a fork: make a new one in this process");
}

void Crowd::rethrow_failure() {
  if (failed_) std::rethrow_exception(failure_);
}

void Crowd::extend(ConstraintSet& set, WorldFit& world, std::vector<Constraint> constraints,
                   double now) const {
  for (const Constraint& constraint : constraints) {
    set.check(constraint);
    if (constraint.times.back() < now - 1e-9) {
      fail("a constraint's time ", constraint.times.back(), " s is in the past: the stream is at ", now,
           " s");
    }
  }
  // A replan may go back to the start of the playing token.
  set.forget_before(now - 2.0 * info().frames_per_token / info().fps);
  for (Constraint& constraint : world.take(std::move(constraints), now)) set.add(std::move(constraint));
}

Crowd::Member Crowd::add(std::vector<Script> scripts, std::span<const Body> bodies) {
  Arrival arrival;
  invite(std::move(scripts), arrival, bodies);
  return welcome(arrival);
}

Crowd::Member Crowd::join(std::vector<Script> scripts, std::span<const Body> bodies) {
  Arrival arrival;
  invite(std::move(scripts), arrival, bodies);
  return realtime_ ? admit(arrival) : welcome(arrival);
}

Crowd::Member Crowd::welcome(Arrival& arrival) {
  while (!await(arrival)) {
  }
  return admit(arrival);
}

void Crowd::check_room(std::ptrdiff_t newcomers) {
  check_process();
  rethrow_failure();
  if (size() + newcomers > capacity_)
    fail("the crowd is full: it has ", size(), " members and a capacity of ", capacity_);
}

void Crowd::invite(std::vector<Script> scripts, Arrival& arrival, std::span<const Body> bodies) {
  check_room(std::ssize(scripts));
  if (!bodies.empty() && bodies.size() != scripts.size()) fail("each newcomer needs one body");
  for (const Body& body : bodies) bodies_.check(body);
  for (Script& script : scripts) {
    script.check(info());
    has_given_noise_ |= !script.noise.empty();
    ConstraintSet constraints(info().figure.skeleton.size(), info().fps);
    constraints.set_clock(time_);
    WorldFit world = script.world_fit(info());
    extend(constraints, world, std::exchange(script.constraints, {}), time_);
    Performer performer(info(), script.prompts, script.route_start().heading, constraints);
    Timeline timeline = std::exchange(script.prompts, {});
    const auto later = std::ranges::upper_bound(timeline, 0.0, {}, &TimedText::seconds);
    auto first = std::make_shared<const Timeline>(timeline.begin(), later);
    timeline.erase(timeline.begin(), later);
    const std::span<const float> window = script.noise_of(info(), 0);
    const std::vector spare(window.begin(), window.end());
    script.noise.insert(script.noise.end(), spare.begin(), spare.end());
    auto channel = std::make_shared<Channel>(std::move(script), planner_.empty_plan());
    channel->clock = channel->invited = time_;
    channel->takeovers.draft() = performer.takeovers();
    channel->takeovers.publish();
    channel->orders.revision = 1;
    channel->orders.prompts = std::move(first);
    channel->orders.constraints = std::make_shared<const ConstraintSet>(constraints);
    arrival.newcomers.push_back({std::move(channel), std::move(timeline), std::move(constraints),
                                 std::move(world), std::move(performer), Body()});
  }
  for (size_t index = 0; index < bodies.size(); ++index) arrival.newcomers[index].body = bodies[index];
  std::vector<Planner::Entrant> entrants;
  entrants.reserve(arrival.newcomers.size());
  for (const auto& newcomer : arrival.newcomers) entrants.push_back({newcomer.channel});
  enlist(std::move(entrants));
}

void Crowd::enlist(std::vector<Planner::Entrant> entrants) {
  {
    const std::scoped_lock lock(mutex_);
    for (Planner::Entrant& entrant : entrants) {
      if (realtime_) {
        joining_.push_back(std::move(entrant));
      } else {
        planner_.admit(std::move(entrant));
      }
    }
  }
  wake_worker();
}

bool Crowd::await(const Arrival& arrival) {
  // Planning for a returner now would be sooner than its source did, and could make another motion.
  if (!realtime_) return arrival.returner || !planner_.work();
  const auto ready = [&] {
    if (arrival.returner) return has_frames(arrival.returner->player->channel());
    return std::ranges::all_of(arrival.newcomers,
                               [&](const auto& each) { return has_frames(*each.channel); });
  };
  std::unique_lock lock(mutex_);
  if (stopping_) fail("the stream is closed");
  const bool done = worked_.wait_for(lock, kPollInterval, [&] { return failure_ || ready(); });
  rethrow_failure();
  return done;
}

Crowd::Member Crowd::admit(Arrival& arrival) {
  const Member first = next_member_;
  if (auto returner = std::exchange(arrival.returner, std::nullopt)) {
    if (first == 0 && time_ == 0) time_ = returner->player->time();
    bodies_.add(std::move(returner->row));
    members_.emplace_back(next_member_++, std::move(returner->player));
  }
  for (auto& [channel, timeline, constraints, world, performer, body] : arrival.newcomers) {
    auto player = std::make_unique<Player>(info(), channel, std::move(timeline), std::move(constraints),
                                           std::move(world), std::move(performer), blend_frames_);
    bodies_.add(bodies_.row_for(body, player->pose(), player->world().surface()));
    members_.emplace_back(next_member_++, std::move(player));
    begin(size() - 1);
  }
  arrival.newcomers.clear();
  return first;
}

void Crowd::begin(int index) {
  Player& player = *members_[index].second;
  // The crowd may have played on since the invitation.
  player.start_at(time_);
  if (!has_frames(player.channel())) {
    has_unready_ = true;
    return;
  }
  take_frame(player);
  player.show(time_);
  if (time_ != player.channel().invited && player.constraints().has_any_from(time_))
    send_constraints(player, true);
  bodies_.restart(index, player.pose(), player.world().surface());
}

Crowd::Members::iterator Crowd::find(Member member) {
  check_process();
  const auto found = std::ranges::lower_bound(members_, member, {}, &Members::value_type::first);
  if (found == members_.end() || found->first != member) fail("this member has left the crowd");
  return found;
}

Player& Crowd::player(Member member) { return *find(member)->second; }

double Crowd::time(Member member) const {
  const auto found = std::ranges::lower_bound(members_, member, {}, &Members::value_type::first);
  return found != members_.end() && found->first == member ? found->second->time() : time_;
}

void Crowd::remove(Member member) {
  player(member).channel().gone = true;
  planner_.notice();
  bodies_.remove(index_of(member));
  members_.erase(find(member));
}

template <class Change>
void Crowd::command(Player& player, std::int64_t token, const Change& change) {
  Channel& channel = player.channel();
  {
    const std::scoped_lock lock(channel.mutex);
    if (!change(channel.orders)) return;
    channel.orders.placement = player.placement();
    channel.orders.first_token = std::min(token, channel.orders.first_token.value_or(token));
    ++channel.orders.revision;
  }
  wake_worker();
}

void Crowd::set_prompt(Member member, std::vector<float> embedding) {
  set_prompts(member, {{0, std::move(embedding)}});
}

void Crowd::set_prompts(Member member, Timeline timeline) {
  check_timeline(info(), timeline);
  give_timeline(player(member), std::move(timeline));
}

void Crowd::set_prompts(std::span<const Member> members, std::span<const int> choices,
                        std::span<const Timeline> timelines) {
  if (members.size() != choices.size())
    fail("there are ", members.size(), " members, but ", choices.size(), " prompts");
  for (const Timeline& timeline : timelines) check_timeline(info(), timeline);
  for (const Member member : members) find(member);
  for (const int choice : choices) {
    if (choice < 0 || choice >= std::ssize(timelines) || timelines[choice].empty())
      fail("there is no prompt ", choice);
  }
  for (size_t index = 0; index < members.size(); ++index)
    give_timeline(player(members[index]), timelines[choices[index]]);
}

void Crowd::give_timeline(Player& receiver, Timeline timeline) {
  for (TimedText& prompt : timeline) prompt.seconds += receiver.time() - receiver.channel().clock;
  receiver.performer().schedule(plays_of(timeline));
  TimedText first = std::move(timeline.at(0));
  timeline.erase(timeline.begin());
  receiver.set_timeline(std::move(timeline));
  give_prompt(receiver, std::move(first));
  receiver.cue(receiver.time());
  planner_.notice();
}

void Crowd::play(Member member, std::span<const float> code) {
  Player& receiver = player(member);
  if (code.empty()) {
    receiver.performer().stop(receiver.next_frame());
  } else {
    receiver.performer().play(info().actions().one_shot(code));
  }
  receiver.cue(receiver.time());
  wake_worker();
}

void Crowd::give_prompt(Player& player, TimedText given) {
  // Only this thread writes the prompts, so it may read them without the lock.
  Timeline prompts = *player.channel().orders.prompts;
  if (prompts.empty() ? given.embedding.empty()
                      : prompts.back().embedding == given.embedding && prompts.back().speed == given.speed)
    return;
  player.performer().set_prompt(given.embedding);
  const double token = player.token_at(given.seconds);
  std::erase_if(prompts, [&](const TimedText& prompt) { return player.token_at(prompt.seconds) >= token; });
  // A replan reaches back two tokens from here, or three if the worker is late.
  if (prompts.size() > 3) prompts.erase(prompts.begin());
  prompts.push_back({token * info().frames_per_token / info().fps, std::move(given.embedding), given.speed});
  auto shared = std::make_shared<const Timeline>(std::move(prompts));
  command(player, static_cast<std::int64_t>(token), [&](Orders& orders) {
    orders.prompts.swap(shared);
    return true;
  });
}

void Crowd::give_steering(Player& player, const std::optional<Steering>& steering) {
  std::optional<Steering> placed = steering;
  if (placed) {
    const double turn = -player.placement().turn;
    if (turn != 0) placed->velocity = turned(placed->velocity, turn);
    placed->velocity = at_most(placed->velocity, kTopSpeed);
    if (placed->facing) *placed->facing += turn;
  }
  {
    const std::scoped_lock lock(player.channel().mutex);
    Orders& orders = player.channel().orders;
    orders.steering = steering;
    if (placed == orders.stick.latest().steering) return;
    orders.stick.set(player.next_frame(), player.time(), placed);
  }
  wake_worker();
}

void Crowd::steer(Member member, const std::optional<Steering>& steering) {
  check_steering(steering);
  give_steering(player(member), steering);
}

void Crowd::steer_all(int count, const double* velocities, const double* facings) {
  check_process();
  if (count != size()) fail("the crowd has ", size(), " members, but got ", count, " velocities");
  if (velocities == nullptr && facings != nullptr) fail("facings need velocities; (0, 0) turns on the spot");
  const auto steering_of = [&](std::ptrdiff_t index) -> std::optional<Steering> {
    if (velocities == nullptr) return std::nullopt;
    const bool faces = facings != nullptr && !std::isnan(facings[index]);
    return Steering{Ground(velocities + 2 * index), faces ? std::optional(facings[index]) : std::nullopt};
  };
  for (int index = 0; index < count; ++index) check_steering(steering_of(index));
  for_each([&](int index, int /*worker*/) { give_steering(*members_[index].second, steering_of(index)); });
}

void Crowd::send_constraints(Player& player, bool replan) {
  auto constraints = std::make_shared<const ConstraintSet>(player.constraints());
  command(player, player.playing_token(), [&](Orders& orders) {
    orders.constraints.swap(constraints);
    return replan;
  });
}

void Crowd::add_constraints(Member member, std::vector<Constraint> constraints) {
  Player& receiver = player(member);
  if (constraints.empty()) return;
  extend(receiver.constraints(), receiver.world(), std::move(constraints), receiver.time());
  send_constraints(receiver, true);
}

void Crowd::clear_constraints(Member member) {
  Player& receiver = player(member);
  receiver.clear_targets();
  if (!receiver.constraints().has_any_from(receiver.time())) return;
  receiver.constraints().forget_before(HUGE_VAL);
  send_constraints(receiver, true);
}

void Crowd::correct_root(Member member, const Place& offset) {
  const Player& receiver = player(member);
  const Ground position = ground_of(receiver.pose().root + offset);
  const Surface surface = receiver.world().surface();
  teleport(member, position, std::nullopt,
           static_cast<double>(surface.terrain_height(position)) + surface.level + offset.y());
}

void Crowd::teleport(Member member, const Ground& position, std::optional<double> heading,
                     std::optional<double> height) {
  if (!(position.norm() < kFurthestPlace) || !std::isfinite(heading.value_or(0))) {
    fail("a teleport's position and heading must be finite, and within ", kFurthestPlace, " m");
  }
  check_height("a teleport's height", height.value_or(0));
  Player& receiver = player(member);
  const double turn = heading ? wrapped(*heading - receiver.heading()) : 0;
  const Placement move{position - turned(ground_of(receiver.pose().root), turn), turn};
  bodies_.move(index_of(member), move, receiver.move(move, height));
  // What is already generated moves along, and is wrong only if it was aimed at something in the world.
  receiver.constraints().forget_before(receiver.time());
  send_constraints(receiver, receiver.constraints().has_any_from(receiver.time()));
  // The stick stays in the world. Only this thread writes it.
  give_steering(receiver, receiver.channel().orders.steering);
}

void Crowd::set_detail(Member member, const Detail& detail) {
  detail.check();
  Player& receiver = player(member);
  // Multiples of the golden ratio spread evenly, however many there are.
  receiver.set_detail(detail, std::fmod(static_cast<double>(member) * std::numbers::phi, 1));
  Channel& channel = receiver.channel();
  channel.steps = detail.steps && *detail.steps < sampling_.steps ? *detail.steps : 0;
  channel.replan_frames = detail.replan_seconds * info().fps;
  channel.paused = detail.paused;
  planner_.notice();
}

void Crowd::take_frame(Player& player) {
  player.take_frame();
  planner_.notice();
  while (auto prompt = player.due_prompt()) give_prompt(player, std::move(*prompt));
}

void Crowd::advance(double seconds, const std::function<void()>& pause) {
  check_process();
  if (!(seconds >= 0 && seconds <= kLongestStep))
    fail("dt must be from 0 to ", kLongestStep, " s, not ", seconds);
  rethrow_failure();
  for (int index = 0; has_given_noise_ && index < size(); ++index) {
    if (!at(index).detail().paused) at(index).check_noise(at(index).time() + seconds);
  }
  for (int index = std::exchange(has_unready_, false) ? 0 : size(); index < size(); ++index) {
    if (!at(index).is_ready()) begin(index);
  }
  const auto behind = [seconds](const auto& member) {
    return member.second->plays() && member.second->needs_frame(member.second->time() + seconds);
  };
  double reached = 0;
  try {
    while (std::ranges::any_of(members_, behind)) {
      while (!realtime_ && planner_.work()) {
        if (pause) pause();
      }
      for_each([&](int index, int /*worker*/) {
        if (behind(members_[index])) take_frame(*members_[index].second);
      });
      reached = std::min(reached + 1.0 / info().fps, seconds);
    }
  } catch (...) {
    show(reached, false);
    throw;
  }
  show(seconds, true);
}

void Crowd::show(double elapsed, bool with_events) {
  time_ += elapsed;
  has_events_ = false;
  for_each([&](int index, int worker) {
    Player& player = *members_[index].second;
    if (!player.is_ready()) {
      player.start_at(time_);
      return;
    }
    const bool has_turned = player.show(player.time() + (player.plays() ? elapsed : 0));
    player.deliver_events(with_events ? player.time() : -HUGE_VAL);
    if (!player.events().empty()) has_events_ = true;
    if (has_turned) {
      bodies_.follow(index, worker, player.pose(), player.world());
    } else {
      bodies_.carry(index, player.root_delta());
    }
  });
}

}  // namespace ardy

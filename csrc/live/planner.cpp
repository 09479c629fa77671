#include "live/planner.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "animation/cleanup.h"
#include "base/archive.h"

namespace ardy {
namespace {

// Looking whether a character has new orders is quick.
constexpr int kChecksPerTask = 256;
constexpr int kShortestLead = Cleanup::kLookAhead + 1;
// A stick moves on every tick of a game. After these, its changes wait for the next motion frame.
constexpr int kReplansPerFrame = 2;

}  // namespace

struct Planner::Character {
  Character(std::shared_ptr<Channel> its_channel, const ModelInfo& info, Plan empty)
      : channel(std::move(its_channel)),
        router(channel->script.router(info)),
        forecast(info.fps, empty.frames.capacity(), router.length()),
        constraints(info.figure.skeleton.size(), info.fps),
        plan(std::move(empty)) {}

  std::shared_ptr<Channel> channel;
  Router router;
  PromptStick stick;
  StickForecast forecast;
  Orders orders;
  Takeovers takeovers;
  ConstraintSet constraints;  // the orders', in the generator's space
  Plan plan;
  int kept = 0;                                      // tokens of the window in progress
  Frame redrawn_from = 0;                            // by the latest replan
  std::pair<Frame, std::uint64_t> missed_at{-1, 0};  // the playhead and the stick's revision
  Frame replanned_at = -1;
  int replans = 0;     // at that playhead
  Frame outdated = 0;  // frames before this were planned before an order that is waiting for a replan
};

struct Planner::Saved {
  std::unique_ptr<Character> character;
  TokenRange kept;
  std::any generated;
};

Planner::Planner(const Model& model, const SamplingOptions& sampling, int capacity, bool timed)
    : info_(model.info()),
      pool_(model.pool()),
      timed_(timed),
      furthest_lead_(kShortestLead + info_.window_frames()),
      rewind_tokens_((furthest_lead_ + info_.window_frames()) / info_.frames_per_token + 3),
      characters_(capacity),
      standings_(capacity),
      windows_(std::min(capacity, model.batching().characters),
               std::vector(info_.window_frames(), Pose(info_.figure.skeleton.size()))),
      generator_(model.generator({.sampling = sampling,
                                  .characters = capacity,
                                  .batch = static_cast<int>(windows_.size()),
                                  .rewind_tokens = rewind_tokens_,
                                  .live = true})) {
  waiting_.reserve(capacity);
  requests_.reserve(windows_.size());
}

Planner::~Planner() = default;

Plan Planner::empty_plan() const {
  return {{furthest_lead_ + info_.window_frames() + 2 * info_.frames_per_token + 2,
           info_.figure.skeleton.size()}};
}

void Planner::admit(Entrant entrant) {
  auto& [channel, saved] = entrant;
  // The search goes on from the last one, or filling a large crowd would take quadratic time.
  for (size_t tries = 0; tries < characters_.size() && !channel->gone; ++tries) {
    const int state = std::exchange(next_state_, (next_state_ + 1) % static_cast<int>(characters_.size()));
    if (characters_[state] && !characters_[state]->channel->gone) continue;
    if (saved) {
      generator_->resume(state, saved->kept, std::move(saved->generated), saved->character->plan.frames);
    } else {
      generator_->start(state, channel->script.start());
    }
    const std::scoped_lock lock(mutex_);
    channel->slot = state;
    characters_[state] = saved ? std::move(saved->character)
                               : std::make_unique<Character>(std::move(channel), info_, empty_plan());
    publish(*characters_[state]);
    notice();
    return;
  }
}

// A window that is being generated is left out, and a resumed character asks for it again.
TokenRange Planner::state(Archive& archive, Character& character) const {
  const Frame per_token = info_.frames_per_token;
  const std::int64_t earliest = earliest_replan(info_, character.channel->playhead);
  Plan& plan = character.plan;
  std::int64_t end = plan.end / per_token;
  archive.within(end, std::max<std::int64_t>(earliest - rewind_tokens_, 0), earliest + rewind_tokens_);
  const TokenRange kept{std::min(earliest, end), end};
  // A route sets out from the two frames before its window.
  const Frame first = std::max<Frame>(kept.first * per_token - 2, 0);
  archive.require(end * per_token - first <= plan.frames.capacity(), "the plan");
  if (archive.loads()) plan.end = end * per_token;
  for (Frame frame = first; frame < plan.end; ++frame) {
    Pose& pose = plan.frames[frame];
    archive(pose.root, pose.heading, pose.hands);
  }
  archive(plan.revision, character.redrawn_from, character.stick, character.takeovers);
  character.forecast.state(archive, first, plan.end);
  character.constraints.state(archive, first);

  Orders& orders = character.channel->orders;
  archive(orders.revision, character.orders.revision, orders.first_token, orders.steering, orders.stick,
          orders.placement);
  archive.require(orders.first_token.value_or(0) >= 0, "a replan");
  Timeline prompts = archive.loads() ? Timeline() : *orders.prompts;
  timeline_state(archive, info_, prompts);
  ConstraintSet constraints =
      archive.loads() ? ConstraintSet(info_.figure.skeleton.size(), info_.fps) : *orders.constraints;
  constraints.set_clock(character.channel->clock);
  constraints.state(archive, first);
  if (archive.loads()) {
    orders.prompts = std::make_shared<const Timeline>(std::move(prompts));
    orders.constraints = std::make_shared<const ConstraintSet>(std::move(constraints));
    // Where its own copy differed, the revision says so, and it will take these before it plans.
    const std::uint64_t seen = character.orders.revision;
    character.orders = orders;
    character.orders.revision = seen;
  }
  return kept;
}

void Planner::save(Channel& channel, Archive& archive) {
  const std::scoped_lock lock(mutex_);
  generator_->save(channel.slot, state(archive, *characters_.at(channel.slot)), archive);
}

std::shared_ptr<Planner::Saved> Planner::load(const std::shared_ptr<Channel>& channel, Archive& archive) {
  auto saved = std::make_shared<Saved>();
  saved->character = std::make_unique<Character>(channel, info_, empty_plan());
  saved->kept = state(archive, *saved->character);
  saved->generated = generator_->load(saved->kept, archive);
  return saved;
}

void Planner::review(int state) {
  auto& character = characters_[state];
  if (character && character->channel->gone) character.reset();
  standings_[state] = {};
  if (!character) return;
  const Channel& channel = *character->channel;
  // One that is paused as it joins still needs its first orders, for its first frames.
  if (!channel.paused || !character->orders.prompts) {
    follow_orders(*character, state);
    follow_takeovers(*character, state);
  }
  standings_[state] = {character->plan.end - channel.playhead, state, channel.steps};
}

void Planner::follow_orders(Character& character, int state) {
  Channel& channel = *character.channel;
  const Frame playhead = channel.playhead;
  if (playhead != character.replanned_at) character.replans = 0;
  if (timed_ && character.replans == kReplansPerFrame) return;
  Orders& orders = character.orders;
  std::optional<std::int64_t> first_token;
  {
    const std::scoped_lock lock(channel.mutex);
    if (channel.orders.revision != orders.revision) {
      orders = channel.orders;
      first_token = std::exchange(channel.orders.first_token, std::nullopt).value_or(0);
    } else if (channel.orders.stick.revision() != orders.stick.revision()) {
      orders.stick = channel.orders.stick;
    }
  }
  if (first_token) {
    character.constraints = *orders.constraints;
    character.constraints.move(orders.placement.inverse());
  }
  // Meanwhile the orders count for each window that is added.
  if (static_cast<double>(playhead - std::max<Frame>(character.replanned_at, 0)) < channel.replan_frames) {
    if (first_token) character.outdated = character.plan.end;
    return;
  }
  if (std::exchange(character.outdated, 0) > playhead + info_.frames_per_token && !first_token)
    first_token = playhead / info_.frames_per_token;
  const Frame changed = orders.stick.latest().from;
  const Frame watched = std::max({playhead, changed, character.redrawn_from});
  // A second replan for the same stick at the same frame would only miss again, and so on for ever.
  const std::pair<Frame, std::uint64_t> moment{playhead, orders.stick.revision()};
  if (watched < character.plan.end && moment != character.missed_at &&
      character.forecast.has_missed(orders.stick, playhead, watched)) {
    character.missed_at = moment;
    // From the change itself while that is recent, so that a busy worker makes the same motion.
    const Frame from = playhead - changed <= info_.frames_per_token ? changed : playhead;
    first_token = std::min(from / info_.frames_per_token, first_token.value_or(from));
  }
  if (!first_token) return;
  character.replanned_at = playhead;
  ++character.replans;
  rewind(character, state, *first_token);
}

void Planner::follow_takeovers(Character& character, int state) {
  const Takeovers& latest = character.channel->takeovers.latest();
  if (latest.revision == character.takeovers.revision) return;
  const std::int64_t playing = std::max<Frame>(character.channel->playhead - 1, 0) / info_.frames_per_token;
  const auto token =
      character.takeovers.difference(latest, playing, character.plan.end / info_.frames_per_token);
  character.takeovers = latest;
  if (token) rewind(character, state, *token);
}

void Planner::rewind(Character& character, int state, std::int64_t token) {
  const Frame playhead = character.channel->playhead;
  // A worker that is over a token late starts from the one that will be playing when the new frames arrive.
  const std::int64_t playing = (playhead - 1 + static_cast<Frame>(batch_frames_)) / info_.frames_per_token;
  if (playing > token + 1) token = playing;
  token = std::min(token, character.plan.end / info_.frames_per_token);
  generator_->rewind(state, token);
  character.redrawn_from = character.plan.end = token * info_.frames_per_token;
  character.outdated = std::min(character.outdated, character.plan.end);
  ++character.plan.revision;
}

WindowRequest Planner::prepare(Character& character, int state, std::span<Pose> window) {
  const Script& script = character.channel->script;
  const Frame first = character.plan.end;
  character.constraints.set_clock(character.channel->clock);
  WindowPrompt prompt = window_prompt(info_, *character.orders.prompts, first / info_.frames_per_token);
  const Takeover* shot = character.takeovers.overrule(info_, first / info_.frames_per_token, prompt);
  RouteStart at = first == 0 ? script.route_start() : character.plan.frames.route_start(first);
  const auto sticks =
      character.forecast.forecast(character.orders.stick, character.channel->playhead, first, at);
  const auto own = character.stick.steering(sticks.empty() ? prompt.speed : 0, at);
  std::span<const Steering> steering = sticks.empty() ? own : sticks;
  Steering carried;
  if (shot != nullptr) steering = shot->steering(info_, steering, carried);
  const Lead lead = character.router.plan(first, at, steering, Script::goes_forward(info_, prompt.text),
                                          character.constraints);
  character.forecast.remember(first, info_.window_frames(), character.router.paces());
  character.kept = prompt.kept;
  // Each token has its own noise, however often it is replanned. Frames past the noise are never shown.
  const auto from = static_cast<size_t>(first / info_.frames_per_token * info_.token_size);
  const size_t size = static_cast<size_t>(info_.window_tokens) * info_.token_size;
  std::span<const float> noise;
  if (from + size <= script.noise.size()) noise = std::span(script.noise).subspan(from, size);
  return {state,         prompt.text, &character.constraints,
          noise,         window,      script.course(info_, prompt.text, lead),
          prompt.insists};
}

void Planner::accept(Character& character, const WindowRequest& request) {
  Plan& plan = character.plan;
  const int frames = character.kept * info_.frames_per_token;
  shape_hands(info_, request);
  plan.frames.write(plan.end, request.frames.first(frames));
  plan.end += frames;
  if (character.kept < info_.window_tokens)
    generator_->rewind(request.character, plan.end / info_.frames_per_token);
  publish(character);
}

void Planner::publish(Character& character) {
  // A replan that playback has overtaken is kept back, and the old plan plays on, until it has caught up.
  const Plan& plan = character.plan;
  const Frame playhead = character.channel->playhead;
  if (plan.end <= playhead + 1) return;
  Plan& draft = character.channel->plans.draft();
  for (Frame frame = std::max<Frame>(playhead - 2, 0); frame < plan.end; ++frame)
    draft.frames[frame] = plan.frames[frame];
  draft.end = plan.end;
  draft.revision = plan.revision;
  character.channel->plans.publish();
}

bool Planner::work() {
  // A slow model needs a long run-up, and a fast one a little slack for a busy machine.
  const int slack = timed_ ? 2 + static_cast<int>(2 * batch_frames_) : 0;
  const int lead = std::min(kShortestLead + slack, furthest_lead_);
  std::unique_lock lock(mutex_);
  // A large crowd takes many batches for each tick of a game, and between them only their own members change.
  if (has_news_.exchange(false)) {
    pool_.for_each(static_cast<int>(characters_.size()), kChecksPerTask,
                   [&](int state, int /*worker*/) { review(state); });
  } else {
    pool_.for_each(static_cast<int>(requests_.size()), kChecksPerTask,
                   [&](int row, int /*worker*/) { review(requests_[row].character); });
  }
  requests_.clear();
  waiting_.clear();
  std::ranges::copy_if(standings_, std::back_inserter(waiting_),
                       [lead](const Waiting& each) { return each.ahead < lead; });
  if (waiting_.empty()) return false;
  const int steps = std::ranges::min(waiting_).steps;
  std::erase_if(waiting_, [steps](const Waiting& each) { return each.steps != steps; });

  const auto started = std::chrono::steady_clock::now();
  const auto rows = static_cast<int>(std::min(waiting_.size(), windows_.size()));
  std::ranges::nth_element(waiting_, waiting_.begin() + rows - 1);
  requests_.resize(rows);
  pool_.for_each(rows, kWindowsPerTask, [&](int row, int /*worker*/) {
    const int state = waiting_[row].state;
    requests_[row] = prepare(*characters_[state], state, windows_[row]);
    requests_[row].steps = steps;
  });
  lock.unlock();
  generator_->generate(requests_);
  lock.lock();
  generated_ += rows;
  pool_.for_each(rows, kWindowsPerTask, [&](int row, int /*worker*/) {
    accept(*characters_[requests_[row].character], requests_[row]);
  });
  if (timed_) {
    const double frames =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count() * info_.fps;
    batch_frames_ += 0.4 * (std::min<double>(frames, info_.window_frames()) - batch_frames_);
  }
  return true;
}

}  // namespace ardy

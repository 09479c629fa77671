#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <thread>

#include "base/fork.h"
#include "live/bodies.h"
#include "live/planner.h"
#include "live/player.h"
#include "live/snapshot.h"

namespace ardy {

// Live characters that share a clock and are generated in batches. A stream is a crowd of one.
//
// Use it from one thread at a time. In real time a worker generates ahead, and `advance` never blocks or runs
// a network. Otherwise there is no worker: `advance` generates what it needs, and the same commands at the
// same times give the same motion. A command that throws has changed nothing.
class Crowd {
 public:
  using Member = std::int64_t;  // counts joinings, so one that has left is never confused with another

  // A command replaces frames that are playing, and the jump to the new ones is eased out over
  // `blend_seconds`.
  Crowd(std::shared_ptr<const Model> model, const SamplingOptions& sampling, int capacity, bool realtime,
        std::optional<double> blend_seconds = std::nullopt);
  Crowd(const Crowd&) = delete;
  Crowd& operator=(const Crowd&) = delete;
  // Waits for the batch in progress.
  ~Crowd();

  // Newcomers whose first frames are being generated. If it is dropped before `admit`, they never join.
  struct Arrival {
    struct Newcomer {
      std::shared_ptr<Channel> channel;
      Timeline timeline;
      ConstraintSet constraints;
      WorldFit world;
      Performer performer;
      Body body;
    };

    struct Returner {
      std::unique_ptr<Player> player;
      Bodies::Row row;
    };

    Arrival() = default;
    Arrival(const Arrival&) = delete;
    Arrival& operator=(const Arrival&) = delete;
    ~Arrival() {
      for (const Newcomer& newcomer : newcomers) newcomer.channel->gone = true;
      if (returner) returner->player->channel().gone = true;
    }

    std::vector<Newcomer> newcomers;
    std::optional<Returner> returner;  // from a snapshot, in place of them
  };

  // Waits for the newcomers' first frames, and returns the first of their consecutive names. A timeline's
  // prompts are given as `set_prompt` would give them, at times that count from now; constraints' times are
  // the crowd's. `bodies` has one for each script, or is empty for the model's own.
  Member add(std::vector<Script> scripts, std::span<const Body> bodies = {});
  // Like `add`, but in real time it does not wait. Newcomers take commands at once, and begin to play in the
  // first `advance` that finds their frames: see `Player::is_ready`.
  Member join(std::vector<Script> scripts, std::span<const Body> bodies = {});
  // The steps of `add`, for one arrival at a time. `await` waits briefly and says whether the frames are
  // there. In real time, another thread may use the crowd while it waits.
  void invite(std::vector<Script> scripts, Arrival& arrival, std::span<const Body> bodies = {});
  bool await(const Arrival& arrival);
  Member admit(Arrival& arrival);
  void remove(Member member);

  // It changes nothing and waits for no network. `notes` come back in the header.
  Bytes snapshot(Member member, Bytes notes = {});
  // Like `add`. The member keeps the clock that it had, and a crowd that has neither played nor had a member
  // takes that clock too. Throws unless the terrain, the rig and the crowd's sampling fit the snapshot.
  Member resume(Snapshot snapshot, const std::optional<Terrain>& terrain = {}, int rig = Body::kModels);
  void invite(Snapshot snapshot, const std::optional<Terrain>& terrain, int rig, Arrival& arrival);

  void set_prompt(Member member, std::vector<float> embedding);
  // The times count from now, and the first is 0.
  void set_prompts(Member member, Timeline timeline);
  // The same for several members, each with the timeline that its choice numbers.
  void set_prompts(std::span<const Member> members, std::span<const int> choices,
                   std::span<const Timeline> timelines);
  // Plays the one-shot that has this code once, after the one that is playing. No code stops them.
  void play(Member member, std::span<const float> code);
  // A speed above kTopSpeed is cut to that.
  void steer(Member member, const std::optional<Steering>& steering);
  // For each member in order: `velocities` [count, 2], or null to let go, and `facings` [count] or null. A
  // facing that is not a number stands for none.
  void steer_all(int count, const double* velocities, const double* facings);
  void add_constraints(Member member, std::vector<Constraint> constraints);
  void clear_constraints(Member member);
  // `height` is that of what the character then stands on; by default the terrain's, or 0.
  void teleport(Member member, const Ground& position, std::optional<double> heading,
                std::optional<double> height = std::nullopt);
  // On a terrain, the offset's y is on top of what the ground rises by.
  void correct_root(Member member, const Place& offset);
  void look_at(Member member, const Gaze& gaze) { player(member).world().look_at(gaze); }
  // It takes no more steps than the crowd's, whatever `detail` says.
  void set_detail(Member member, const Detail& detail);
  [[nodiscard]] const Detail& detail(Member member) { return player(member).detail(); }
  [[nodiscard]] Detail detail_level(int level) const { return Detail::level(level, sampling_.steps); }

  // Without a worker, `pause` is called after each batch. If it throws, the crowd stays at the time it
  // reached.
  void advance(double seconds, const std::function<void()>& pause = {});

  // Waits for the batch in progress. A real-time crowd generates nothing afterwards.
  void stop_worker();
  // True in a forked child, which has the worker's locks but no worker. It must leak the crowd, not destroy
  // it.
  [[nodiscard]] bool lost_in_fork() const { return realtime_ && fork_depth() != fork_depth_; }

  // For a `Body`, whose member's `skeleton`, `pose` and `root_delta` are then the retargeter's target's.
  // Commands stay in the model's metres, which are the member's divided by the rig's scale and by its own.
  int add_rig(const Retargeter& retargeter) { return bodies_.add_rig(retargeter); }

  [[nodiscard]] double time() const { return time_; }
  // The member's own clock, or the crowd's if it has left.
  [[nodiscard]] double time(Member member) const;
  [[nodiscard]] std::int64_t windows() const { return planner_.windows(); }
  [[nodiscard]] const ModelInfo& info() const { return model_->info(); }
  // In the order that they joined.
  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  [[nodiscard]] const Player& at(int index) const { return *members_[index].second; }
  [[nodiscard]] Member member_at(int index) const { return members_[index].first; }
  [[nodiscard]] const Bodies& bodies() const { return bodies_; }
  [[nodiscard]] const Skeleton& skeleton(int index) const { return bodies_.skeleton(bodies_[index].rig); }
  // These two are at a scale of 1.
  [[nodiscard]] const Pose& pose(int index) const {
    const RiggedPose* rigged = bodies_.rigged(index);
    return rigged != nullptr ? rigged->pose() : at(index).pose();
  }
  [[nodiscard]] const Vec3& root_delta(int index) const {
    const RiggedPose* rigged = bodies_.rigged(index);
    return rigged != nullptr ? rigged->root_delta() : at(index).root_delta();
  }
  // True if the last `advance` brought any member an event.
  [[nodiscard]] bool has_events() const { return has_events_; }
  // Calls `visit(index, worker)` for every member, on several threads if the crowd is large.
  template <class Visit>
  void for_each(const Visit& visit) const {
    players_.for_each(size(), kMembersPerTask, visit);
  }
  // Each throws if the member has left.
  [[nodiscard]] Player& player(Member member);
  [[nodiscard]] int index_of(Member member) { return static_cast<int>(find(member) - members_.begin()); }

 private:
  static constexpr int kMembersPerTask = 64;

  using Members = std::vector<std::pair<Member, std::unique_ptr<Player>>>;

  Members::iterator find(Member member);
  void extend(ConstraintSet& set, WorldFit& world, std::vector<Constraint> constraints, double now) const;
  void check_room(std::ptrdiff_t newcomers);
  void enlist(std::vector<Planner::Entrant> entrants);
  Member welcome(Arrival& arrival);
  [[nodiscard]] SnapshotHeader header_for(const Body& body, bool on_terrain) const;
  // Replans from `token` if `change(orders)` says that it changed them.
  template <class Change>
  void command(Player& player, std::int64_t token, const Change& change);
  void give_timeline(Player& receiver, Timeline timeline);
  void give_steering(Player& player, const std::optional<Steering>& steering);
  // Its time is on the generator's clock.
  void give_prompt(Player& player, TimedText given);
  void take_frame(Player& player);
  // Starts a member that is not ready, if its first frames are there.
  void begin(int index);
  // Events wait for an `advance` that succeeds.
  void show(double elapsed, bool with_events);
  void check_process() const;
  void send_constraints(Player& player, bool replan);
  void wake_worker();
  void work_until_stopped();
  void rethrow_failure();

  std::shared_ptr<const Model> model_;
  SamplingOptions sampling_;
  int capacity_;
  bool realtime_;
  int blend_frames_;
  int fork_depth_ = fork_depth();
  bool has_given_noise_ = false;
  bool has_unready_ = false;
  std::atomic<bool> has_events_ = false;
  double time_ = 0;
  Member next_member_ = 0;
  Members members_;
  mutable ThreadPool players_;  // apart from the model's, which the worker keeps busy
  Bodies bodies_;
  Planner planner_;

  std::atomic<bool> woken_ = false;
  std::mutex mutex_;  // guards the next three
  std::vector<Planner::Entrant> joining_;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
  std::condition_variable wake_;
  std::condition_variable worked_;
  std::thread worker_;
};

}  // namespace ardy

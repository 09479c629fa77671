#pragma once

#include <memory>
#include <vector>

#include "live/channel.h"

namespace ardy {

// Generates ahead of every live character's playhead, most urgent first. For one thread at a time, unless a
// method says otherwise.
class Planner {
 public:
  // With `timed`, it measures how long a batch takes and plans that much further ahead.
  Planner(const Model& model, const SamplingOptions& sampling, int capacity, bool timed);
  ~Planner();

  // A plan that is large enough for a channel.
  [[nodiscard]] Plan empty_plan() const;

  struct Saved;
  struct Entrant {
    std::shared_ptr<Channel> channel;
    std::shared_ptr<Saved> saved = nullptr;  // if it resumes
  };

  // There must be room: fewer than `capacity` characters that are not gone.
  void admit(Entrant entrant);

  // For the thread that gives orders, while another may be in `work`. Neither waits for a network. The
  // channel's playhead is set.
  void save(Channel& channel, Archive& archive);
  std::shared_ptr<Saved> load(const std::shared_ptr<Channel>& channel, Archive& archive);

  // Any thread calls this after it has changed a channel.
  void notice() {
    if (!has_news_) has_news_ = true;
  }
  // Runs one batch, of those who take as many steps as the most urgent. False if there was nothing to do.
  bool work();
  // How many it has generated in all. Any thread may ask.
  [[nodiscard]] std::int64_t windows() const { return generated_; }

 private:
  struct Character;
  struct Waiting {
    Frame ahead = std::numeric_limits<Frame>::max();  // of the playhead
    int state = 0;
    int steps = 0;

    auto operator<=>(const Waiting&) const = default;
  };

  void review(int state);
  void follow_orders(Character& character, int state);
  void follow_takeovers(Character& character, int state);
  void rewind(Character& character, int state, std::int64_t token);
  WindowRequest prepare(Character& character, int state, std::span<Pose> window);
  void accept(Character& character, const WindowRequest& request);
  static void publish(Character& character);
  TokenRange state(Archive& archive, Character& character) const;

  const ModelInfo& info_;
  ThreadPool& pool_;
  bool timed_;
  int furthest_lead_;
  int rewind_tokens_;
  std::mutex mutex_;                                    // keeps `save` from seeing a character half changed
  double batch_frames_ = 0;                             // how long a batch takes, smoothed
  std::vector<std::unique_ptr<Character>> characters_;  // by the generator's index; null where free
  int next_state_ = 0;
  std::atomic<std::int64_t> generated_ = 0;
  std::atomic<bool> has_news_ = false;
  std::vector<Waiting> standings_;  // by the generator's index, as last seen
  std::vector<Waiting> waiting_;    // those that need a window
  std::vector<std::vector<Pose>> windows_;
  std::vector<WindowRequest> requests_;
  std::unique_ptr<Generator> generator_;
};

}  // namespace ardy

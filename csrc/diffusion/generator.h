// What the drivers (whole clips, streams, crowds) need of a model family.
#pragma once

#include <any>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>

#include "animation/anchor.h"
#include "animation/constraints.h"
#include "animation/pose.h"
#include "diffusion/backend.h"
#include "text/actions.h"

namespace ardy {

// 1 is the network's own prediction; more pushes it further towards the text or the constraints.
struct Guidance {
  float text = 1;
  float constraints = 1;

  bool operator==(const Guidance&) const = default;
};

struct SamplingOptions {
  int steps = 0;
  Guidance guidance;
  int history_frames = 0;

  bool operator==(const SamplingOptions&) const = default;
};

struct ModelInfo {
  Figure figure;
  int fps;
  int frames_per_token;
  int window_tokens;
  int token_size;
  int text_size;
  SamplingOptions defaults;
  int live_history_frames;      // the default for streams
  bool follows_routes = false;  // trained to be led to its goals by a path: see Router
  std::shared_ptr<const ActionTable> action_table = nullptr;
  std::uint64_t fingerprint = 0;  // of the weights and actions; the same on every backend

  [[nodiscard]] int window_frames() const { return window_tokens * frames_per_token; }
  // Empty if the model has none.
  [[nodiscard]] const ActionTable& actions() const;
};

// How a character begins. Frame 0 is the first generated frame.
struct Start {
  std::uint64_t seed = 0;
  Ground position = Ground::Zero();
  double heading = 0;
  std::span<const Pose> frames;                   // to continue from; they override the position and heading
  Frame end = std::numeric_limits<Frame>::max();  // of the motion, for families that care
};

// How many windows are worth handing to another thread, for the host's work on them.
constexpr int kWindowsPerTask = 12;

// One character's next window. The spans belong to the caller and are used only during the call.
struct WindowRequest {
  int character = 0;
  std::span<const float> text;  // [text_size], or empty for no prompt
  const ConstraintSet* constraints = nullptr;
  std::span<const float> noise;  // [window_tokens, token_size], or empty to draw it from the seed
  std::span<Pose> frames;        // receives the window
  Course course = {};            // for families that anchor their root
  bool insists = false;          // on its text, with at least kOneShotGuidance
  int steps = 0;                 // if not the generator's; the same for a whole batch
};

// Generated tokens, from `first` up to `end`.
struct TokenRange {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

class FrameRing;

// The autoregressive state of some characters, and the loop that extends it. For one thread at a time.
class Generator {
 public:
  Generator() = default;
  Generator(const Generator&) = delete;
  Generator& operator=(const Generator&) = delete;
  virtual ~Generator() = default;

  virtual void start(int character, const Start& start) = 0;

  // Extends each named character by a window, in one batch. Does not allocate.
  virtual void generate(std::span<const WindowRequest> requests) = 0;

  // Forgets all but the first `tokens` generated tokens. Threads may rewind different characters at once.
  virtual void rewind(int character, std::int64_t tokens) = 0;

  // Saves what a live character needs to go on from `kept.end`, and to rewind as far as `kept.first`. These
  // two may be called while another thread generates.
  virtual void save(int character, TokenRange kept, Archive& archive) = 0;
  virtual std::any load(TokenRange kept, Archive& archive) = 0;
  // In place of `start`, from what `load` gave. Makes the rotations and contacts of the kept frames again.
  virtual void resume(int character, TokenRange kept, std::any loaded, FrameRing& frames) = 0;
};

struct GeneratorOptions {
  SamplingOptions sampling;
  int characters = 1;
  int batch = 1;          // the most requests in one call
  int rewind_tokens = 0;  // how far a rewind may reach behind the furthest token generated
  bool live = false;      // serves streams and not whole clips

  bool operator==(const GeneratorOptions&) const = default;
};

// Immutable, and shared by threads. It outlives its generators.
class Model {
 public:
  // `pool` lasts as long as the model.
  Model(ModelInfo info, ThreadPool& pool, Batching batching)
      : info_(std::move(info)), pool_(pool), batching_(batching) {}
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  [[nodiscard]] const ModelInfo& info() const { return info_; }
  [[nodiscard]] const ActionTable& actions() const { return info_.actions(); }
  [[nodiscard]] ThreadPool& pool() const { return pool_; }
  [[nodiscard]] Batching batching() const { return batching_; }

  // Throws if the options are out of range.
  [[nodiscard]] std::unique_ptr<Generator> generator(const GeneratorOptions& options) const;

 private:
  [[nodiscard]] virtual std::unique_ptr<Generator> make_generator(const GeneratorOptions& options) const = 0;

  ModelInfo info_;
  ThreadPool& pool_;
  Batching batching_;
};

// Gives a window's frames the curls that its action asks for, which are yet to be eased.
void shape_hands(const ModelInfo& info, const WindowRequest& request);

// Each throws, naming the value, if a generator must not be given it.
void check_start(const ModelInfo& info, const Start& start);
void check_text(const ModelInfo& info, std::span<const float> text);
void check_values(const char* name, std::span<const float> values);

}  // namespace ardy

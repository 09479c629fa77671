// The autoregressive loop of the `causal` family. A window is one upload, a fixed program and one download.
#include "models/causal/model.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/archive.h"
#include "base/error.h"
#include "diffusion/frame_ring.h"
#include "diffusion/generator_pool.h"
#include "diffusion/schedule.h"
#include "diffusion/window_batch.h"
#include "models/causal/features.h"
#include "models/causal/transcript.h"
#include "models/kernels.h"

namespace ardy {
namespace {

enum ProgramKind : std::uint8_t { kGenerate, kPrefill, kReplay };

// What a window needs of the tokens before it, beside their history.
struct Checkpoint {
  Origin origin;
  Anchor anchor;

  void state(Archive& archive) { archive(origin.position, origin.heading, anchor); }
};

using Branches = std::array<GuidanceBranch, kMaxBranchesPerCharacter>;

struct Character {
  std::uint64_t seed = 0;
  std::int64_t prefilled = 0;  // tokens of given motion, which precede frame 0
  std::int64_t tokens = 0;
  std::int64_t furthest = 0;
  std::vector<Checkpoint> checkpoints;  // a ring, by token count
  // Empty unless it is live.
  Transcript transcript = {};  // NOLINT(readability-redundant-member-init): so that it may be left out

  Checkpoint& after(std::int64_t count) { return checkpoints[count % std::ssize(checkpoints)]; }
};

CausalRecordLayout record_layout(const CausalSizes& sizes) {
  const int slots = sizeof(CausalRecord);
  const int text = slots + sizes.slots() * static_cast<int>(sizeof(SlotGoal));
  constexpr int kFloat = sizeof(float);
  const int joints = sizes.window_tokens * std::max(sizes.encoder_size(), sizes.token_size()) * kFloat;
  return {.slots = slots,
          .text = text,
          .size = text + sizes.text * kFloat,
          .joints = joints,
          .rare_size = joints + sizes.slots() * sizes.joints * static_cast<int>(sizeof(SlotJoint))};
}

// Each weight above 1 pushes away from a branch that lacks that one input.
Branches guided_branches(Guidance guidance, bool has_text, bool has_targets) {
  const float text = has_text ? guidance.text - 1 : 0;
  const float targets = has_targets ? guidance.constraints - 1 : 0;
  const int sees_text = has_text ? 1 : 0;
  return {{{0, sees_text, 1, 1 + text + targets}, {0, 0, 1, -text}, {0, sees_text, 0, -targets}}};
}

Guidance guidance_of(const GeneratorOptions& options, bool insists) {
  Guidance guidance = options.sampling.guidance;
  if (insists) guidance.text = std::max(guidance.text, kOneShotGuidance);
  return guidance;
}

int most_branches(Guidance guidance) {
  return 1 + (guidance.text != 1 ? 1 : 0) + (guidance.constraints != 1 ? 1 : 0);
}

// One-shots are few, so they get no room of their own. A batch that they overfill is run in parts.
Shape largest_shape(const GeneratorOptions& options, bool has_one_shots) {
  return {options.batch, std::max(options.batch * most_branches(options.sampling.guidance),
                                  most_branches(guidance_of(options, has_one_shots)))};
}

std::vector<int> visited_timesteps(const CausalDescription& description, int steps) {
  for (const std::vector<int>& schedule : description.schedules) {
    if (std::ssize(schedule) == steps) return schedule;
  }
  return even_timesteps(description.sizes.timesteps, steps, description.sizes.timesteps - 1);
}

class CausalGenerator final : public Generator {
 public:
  CausalGenerator(const CausalDescription& description, const CausalBackend& networks,
                  const GeneratorOptions& options)
      : description_(description),
        sizes_(description.sizes),
        options_(options),

        layout_(record_layout(sizes_)),
        device_(networks.backend->make_device()),
        batch_(*networks.backend, *device_, largest_shape(options, !description.info.actions().empty()),
               layout_.size, options.characters, options.live),
        pool_(networks.backend->pool()),
        goals_(pool_.threads(), FrameGoal(sizes_.joints)),
        branches_(options.batch) {
    // The ring holds the sliding window and everything that a rewind may drop, so a rewind never needs an
    // overwritten entry.
    const int entries = sizes_.sliding_window + std::max(options.rewind_tokens, sizes_.window_tokens);
    characters_.resize(options.characters, {.checkpoints = std::vector<Checkpoint>(entries + 1)});
    allocate(entries);
    device_->write(joint_heights_, description.joint_heights.data(), sizeof(float) * sizes_.joints);
    networks_ = networks.make(*device_, buffers_, batch_.capacity());
    const Schedule& steps = schedule(options.sampling.steps);
    for (const Shape shape : batch_.buckets())
      device_->prepare({kGenerate, shape, options.sampling.steps}, [&] { enqueue_generate(shape, steps); });
    if (!batch_.buckets().empty()) {
      const Shape smallest = batch_.buckets().front();
      device_->prepare({kPrefill, smallest}, [&] { enqueue_prefill(smallest); });
    }
  }

  void start(int index, const Start& start) override {
    Character& character = characters_.at(index);
    character.seed = start.seed;
    character.tokens = 0;
    if (options_.live) character.transcript = Transcript(sizes_, options_);
    if (!start.frames.empty()) prefill(index, start.frames);
    character.prefilled = character.furthest = character.tokens;
    const Origin origin = start.frames.empty()
                              ? Origin{start.position, wrapped(start.heading)}
                              : Origin{ground_of(start.frames.back().root), start.frames.back().heading};
    character.after(character.tokens) = {origin, Anchor(origin.heading, !start.frames.empty())};
  }

  void generate(std::span<const WindowRequest> requests) override {
    while (!requests.empty()) {
      size_t rows = 0;
      for (int room = batch_.capacity().branches; rows < requests.size(); ++rows) {
        room -= most_branches(guidance_of(options_, requests[rows].insists));
        if (room < 0) break;
      }
      generate_batch(requests.first(rows));
      requests = requests.subspan(rows);
    }
  }

  void rewind(int index, std::int64_t tokens) override {
    Character& character = characters_.at(index);
    const std::int64_t kept = character.prefilled + tokens;
    if (tokens < 0 || kept > character.tokens ||
        character.furthest - kept > history_.entries - sizes_.sliding_window) {
      fail("cannot rewind to token ", tokens, " of ", character.tokens - character.prefilled);
    }
    character.tokens = kept;
  }

  void save(int index, TokenRange kept, Archive& archive) override {
    state(archive, characters_.at(index), kept);
  }

  std::any load(TokenRange kept, Archive& archive) override {
    Character character{.checkpoints = std::vector<Checkpoint>(history_.entries + 1),
                        .transcript = Transcript(sizes_, options_)};
    state(archive, character, kept);
    character.tokens = character.furthest = character.prefilled + kept.end;
    return character;
  }

  // Every token is remembered again at the place that it had in its window, on which rounding depends.
  void resume(int index, TokenRange kept, std::any loaded, FrameRing& frames) override {
    Character& character = characters_.at(index) = std::any_cast<Character>(std::move(loaded));
    Transcript& transcript = character.transcript;
    const std::int64_t first = character.prefilled + kept.first;
    for (std::int64_t token = transcript.oldest_for(first); token < character.tokens;) {
      const std::int64_t start = token - transcript.place(token);
      const std::int64_t end = transcript.read_window(token, character.tokens, rare_records_.at<float>(0));
      replay(index, start);
      for (Frame frame = std::max(token, first) * sizes_.frames_per_token;
           frame < end * sizes_.frames_per_token; ++frame) {
        transcript.remake(frame, body_of(frame - start * sizes_.frames_per_token),
                          frames[frame - character.prefilled * sizes_.frames_per_token]);
      }
      token = end;
    }
  }

 private:
  void generate_batch(std::span<const WindowRequest> requests) {
    const auto rows = static_cast<int>(requests.size());
    pool_.for_each(rows, kWindowsPerTask, [&](int row, int worker) {
      branches_[row] = write_record(row, requests[row], goals_[worker]);
    });
    batch_.clear();
    for (int row = 0; row < rows; ++row)
      batch_.add(*batch_.host_records().at<RecordHeader>(row), branches_[row]);
    const Shape shape = batch_.pad();
    const int steps = requests[0].steps > 0 ? requests[0].steps : options_.sampling.steps;
    const auto enqueue = [&] { enqueue_generate(shape, schedule(steps)); };
    // Few generators ever take other steps, so only those pay for the capture. A window may be run twice.
    if (steps != options_.sampling.steps) device_->prepare({kGenerate, shape, steps}, std::cref(enqueue));
    device_->run({kGenerate, shape, steps}, std::cref(enqueue));
    pool_.for_each(rows, kWindowsPerTask, [&](int row, int /*worker*/) { read_window(row, requests[row]); });
  }

  static void state(Archive& archive, Character& character, TokenRange kept) {
    archive(character.seed);
    archive.within(character.prefilled, 0, Archive::kLargestInt);
    const TokenRange all{character.prefilled + kept.first, character.prefilled + kept.end};
    for (std::int64_t count = all.first; count <= all.end; ++count) archive(character.after(count));
    character.transcript.state(archive, all);
  }

  void allocate(int entries) {
    const auto [characters, branches] = batch_.capacity();
    Device& device = *device_;
    const auto ring = [&](int entry_size) {
      return Ring{device.floats(options_.characters + 1, entries, entry_size), entries, entry_size};
    };
    rare_records_ = {device.allocate_staging(static_cast<size_t>(characters) * layout_.rare_size).host,
                     layout_.rare_size};
    history_ = ring(sizes_.token_size());
    state_ = device.floats(characters, sizes_.window_size());
    joint_heights_ = device.floats(sizes_.joints);
    tokens_offset_ = tensor_aligned(sizeof(WindowRoot) * characters * sizes_.window_frames());
    body_offset_ = tokens_offset_ +
                   (options_.live ? tensor_aligned(sizeof(float) * characters * sizes_.window_size()) : 0);
    results_ = device.allocate_staging(result_bytes(characters));
    buffers_ = {.branches = batch_.device_branches(),
                .records = batch_.device_records(),
                .body_cache = ring(sizes_.body.cache_entry()),
                .root_cache = ring(sizes_.root.cache_entry()),
                .text = device.floats(branches, sizes_.text),
                .slots = device.floats(branches, sizes_.slots(), sizes_.slot_size()),
                .path = device.floats(branches, sizes_.window_frames(), kPathFeatures),
                .future_mask = device.floats(branches, kFutureTokens),
                .branch_previous = device.floats(branches, sizes_.token_size()),
                .noisy = device.floats(branches, sizes_.window_size()),
                .predictions = device.floats(branches, sizes_.window_size()),
                .frames = device.floats(characters, sizes_.window_tokens, sizes_.encoder_size()),
                .previous = device.floats(characters, sizes_.token_size()),
                .tokens = options_.live ? reinterpret_cast<float*>(results_.device + tokens_offset_)
                                        : device.floats(characters, sizes_.window_size()),
                .body = reinterpret_cast<float*>(results_.device + body_offset_)};
  }

  // The download is every character's roots, their tokens if they are live, then the bodies of the first
  // `characters`.
  [[nodiscard]] size_t result_bytes(int characters) const {
    return body_offset_ + sizeof(float) * characters * sizes_.window_tokens * sizes_.body_size();
  }

  [[nodiscard]] const float* body_of(std::ptrdiff_t frame) const {
    return reinterpret_cast<const float*>(results_.host + body_offset_) + frame * sizes_.body_features();
  }

  void transcribe(Character& character, std::ptrdiff_t row) const {
    if (!options_.live) return;
    character.transcript.write_window(
        character.tokens,
        reinterpret_cast<const float*>(results_.host + tokens_offset_) + row * sizes_.window_size());
  }

  Branches write_record(int row, const WindowRequest& request, FrameGoal& scratch) {
    Character& character = characters_.at(request.character);
    const Records records = batch_.host_records();
    const Frame first = (character.tokens - character.prefilled) * sizes_.frames_per_token;
    const bool has_targets = write_slots(
        sizes_, request.constraints, first, character.tokens > 0 ? first - 1 : first, scratch,
        records.at<SlotGoal>(row, layout_.slots), rare_records_.at<SlotJoint>(row, layout_.joints));
    const bool has_text =
        std::any_of(request.text.begin(), request.text.end(), [](float value) { return value != 0; });
    std::copy(request.text.begin(), request.text.end(), records.at<float>(row, layout_.text));
    std::copy(request.noise.begin(), request.noise.end(), rare_records_.at<float>(row));
    const Origin& origin = character.after(character.tokens).origin;
    *records.at<CausalRecord>(row) = {
        {character.seed, character.tokens, 0, 0, request.noise.empty() ? 0 : 1, request.character},
        origin.position.x(),
        origin.position.y(),
        origin.heading,
        std::min(options_.sampling.history_frames / sizes_.frames_per_token, sizes_.sliding_window)};
    return guided_branches(guidance_of(options_, request.insists), has_text, has_targets);
  }

  const Schedule& schedule(int steps) {
    Schedule& known = schedules_[steps];
    if (known.empty()) known = denoising_steps(sizes_.timesteps, visited_timesteps(description_, steps));
    return known;
  }

  void enqueue_generate(Shape shape, const Schedule& steps) {
    Device& device = *device_;
    const Records records = buffers_.records;
    const NoisyTokens noisy{state_, buffers_.noisy, shape.characters, sizes_.window_tokens,
                            sizes_.token_size()};
    {
      const ProfileRange range(device, "condition");
      batch_.enqueue_upload(shape);
      device.launch(
          GatherField{records, layout_.text, sizes_.text, buffers_.branches, shape.branches, buffers_.text});
      device.launch(
          GatherRing{records, history_, 1, 1, buffers_.branches, shape.branches, buffers_.branch_previous});
      device.launch(PackTargets{sizes_, records, rare_records_, layout_, buffers_.branches, shape.branches,
                                joint_heights_, buffers_.slots, buffers_.path, buffers_.future_mask});
      networks_->condition(shape);
      device.launch(DrawNoise{records, rare_records_, noisy});
    }
    for (const DenoisingStep& step : steps) {
      const ProfileRange range(device, "denoise");
      networks_->denoise(shape, step.timestep);
      device.launch(GuidedStep{records, buffers_.branches, buffers_.predictions, noisy, step.alpha_bar,
                               step.next_alpha_bar});
    }
    {
      const ProfileRange range(device, "decode");
      device.launch(ToOwnHeading{sizes_, records, shape.characters, state_, buffers_.tokens,
                                 reinterpret_cast<WindowRoot*>(results_.device)});
      enqueue_decode(shape);
    }
    enqueue_remember(shape);
    device.download(results_, result_bytes(shape.characters));
  }

  void enqueue_decode(Shape shape) {
    device_->launch(
        GatherRing{buffers_.records, history_, 1, 1, nullptr, shape.characters, buffers_.previous});
    networks_->decode(shape);
  }

  void enqueue_remember(Shape shape) {
    const ProfileRange range(*device_, "remember");
    networks_->remember(shape);
    device_->launch(AppendRing{buffers_.records, history_, 1, sizes_.window_tokens, shape.characters,
                               buffers_.tokens, sizes_.token_size()});
  }

  void read_window(int row, const WindowRequest& request) {
    Character& character = characters_[request.character];
    auto [origin, anchor] = character.after(character.tokens);
    transcribe(character, row);
    // The network sees only steps, so it goes on from wherever the anchor leaves the root.
    Placement drift;
    for (int frame = 0; frame < sizes_.window_frames(); ++frame) {
      const std::ptrdiff_t at = row * sizes_.window_frames() + frame;
      const WindowRoot& root = reinterpret_cast<const WindowRoot*>(results_.host)[at];
      Pose& pose = request.frames[frame];
      read_frame(origin, root, body_of(at), pose);
      const float heading = pose.heading;
      anchor.apply(description_.info.figure, sizes_.fps, request.course, drift, pose);
      if (options_.live) {
        character.transcript.write_frame(
            character.tokens * sizes_.frames_per_token + frame % sizes_.frames_per_token, heading,
            drift.turn);
      }
      if ((frame + 1) % sizes_.frames_per_token == 0) {
        character.after(++character.tokens) = {
            {ground_of(pose.root), wrapped(origin.heading + root.heading + drift.turn)}, anchor};
      }
    }
    character.furthest = std::max(character.furthest, character.tokens);
  }

  // Encodes the end of `frames` into history. A motion shorter than a window is taken to have held its first
  // pose.
  void prefill(int index, std::span<const Pose> frames) {
    const std::ptrdiff_t window = sizes_.window_frames();
    const std::ptrdiff_t count = std::ssize(frames);
    const std::ptrdiff_t windows = std::clamp<std::ptrdiff_t>(
        (count - 1) / window, 1, 2 * sizes_.sliding_window / sizes_.window_tokens + 1);
    const auto frame_at = [&](std::ptrdiff_t frame) -> const Pose& {
      return frames[std::max<std::ptrdiff_t>(frame, 0)];
    };
    for (std::ptrdiff_t first = count - windows * window; first < count; first += window) {
      batch_.clear();
      auto* given = rare_records_.at<float>(0);
      for (std::ptrdiff_t frame = 0; frame < window; ++frame) {
        float* token = given + frame / sizes_.frames_per_token * sizes_.encoder_size();
        const std::ptrdiff_t within = frame % sizes_.frames_per_token;
        write_frame(sizes_, frame_at(first + frame - 1), frame_at(first + frame),
                    token + within * kRootFeatures,
                    token + sizes_.root_size() + within * sizes_.body_features());
      }
      batch_.add({0, characters_[index].tokens, 0, 0, 0, index}, {});
      const Shape shape = batch_.pad();
      device_->run({kPrefill, shape}, [this, shape] { enqueue_prefill(shape); });
      transcribe(characters_[index], 0);
      characters_[index].tokens += sizes_.window_tokens;
    }
  }

  void enqueue_prefill(Shape shape) {
    {
      const ProfileRange range(*device_, "encode");
      batch_.enqueue_upload(shape);
      device_->launch(GatherField{rare_records_, 0, sizes_.window_tokens * sizes_.encoder_size(), nullptr,
                                  shape.characters, buffers_.frames});
      networks_->encode(shape);
    }
    enqueue_remember(shape);
    if (options_.live) device_->download(results_, result_bytes(0));
  }

  // Decodes and remembers the clean tokens in the first rare record, as the window at `token`.
  void replay(int index, std::int64_t token) {
    batch_.clear();
    batch_.add({0, token, 0, 0, 0, index}, {});
    const Shape shape = batch_.pad();
    const auto enqueue = [this, shape] {
      batch_.enqueue_upload(shape);
      device_->launch(
          GatherField{rare_records_, 0, sizes_.window_size(), nullptr, shape.characters, buffers_.tokens});
      enqueue_decode(shape);
      enqueue_remember(shape);
      device_->download(results_, result_bytes(shape.characters));
    };
    // Few generators ever resume anyone, so only those pay for the capture.
    device_->prepare({kReplay, shape}, enqueue);
    device_->run({kReplay, shape}, enqueue);
  }

  const CausalDescription& description_;
  CausalSizes sizes_;
  GeneratorOptions options_;
  std::map<int, Schedule> schedules_;  // by their number of steps
  CausalRecordLayout layout_;
  std::unique_ptr<Device> device_;
  WindowBatch batch_;
  ThreadPool& pool_;
  std::vector<FrameGoal> goals_;    // scratch, by worker
  std::vector<Branches> branches_;  // by row
  std::vector<Character> characters_;
  CausalBuffers buffers_{};
  Records rare_records_{};
  Ring history_{};  // the clean tokens themselves
  float* state_ = nullptr;
  float* joint_heights_ = nullptr;
  Staging results_;
  size_t tokens_offset_ = 0;
  size_t body_offset_ = 0;
  std::unique_ptr<CausalNetworks> networks_;
};

class CausalModel final : public Model {
 public:
  CausalModel(CausalDescription description, CausalBackend networks)
      : Model(description.info, networks.backend->pool(), networks.backend->batching()),
        description_(std::move(description)),
        networks_(std::move(networks)),
        pool_(*networks_.backend) {}

 private:
  [[nodiscard]] std::unique_ptr<Generator> make_generator(const GeneratorOptions& options) const override {
    return pool_.lend(options,
                      [&] { return std::make_unique<CausalGenerator>(description_, networks_, options); });
  }

  CausalDescription description_;
  CausalBackend networks_;
  mutable GeneratorPool pool_;
};

}  // namespace

std::unique_ptr<Model> make_causal_model(CausalDescription description, CausalBackend networks) {
  return std::make_unique<CausalModel>(std::move(description), std::move(networks));
}

}  // namespace ardy

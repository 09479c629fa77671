// The autoregressive loop of the `released` family, with both of the reference implementation's drivers.
// A rollout keeps each token's snapped latent as history, and sees constraints up to the end of the clip.
// Single steps keep the decoded frames, encode them again, and see as far as the networks were trained to.
#include "models/released/model.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/archive.h"
#include "base/error.h"
#include "diffusion/frame_ring.h"
#include "io/tensor_file.h"
#include "models/released/features.h"

namespace ardy {
namespace {

constexpr int kTrainedSeconds = 10;  // history, window and future together
constexpr int kMostHistoryFrames = 2000;
constexpr int kFurthestPlace = 5000;  // in tokens; the reference has no position encoding beyond it
constexpr float kDefaultGuidance = 2;

int trained_tokens(const ReleasedSizes& sizes) {
  return kTrainedSeconds * sizes.fps / sizes.frames_per_token;
}

ModelInfo info_of(const ReleasedDescription& description) {
  const ReleasedSizes& sizes = description.sizes;
  const int history_tokens =
      std::clamp(trained_tokens(sizes) - sizes.window_tokens, 1, kMostHistoryFrames / sizes.frames_per_token);
  const std::uint64_t fingerprint = TensorFile(description.open_denoiser()).fingerprint();
  return {.figure = description.figure,
          .fps = sizes.fps,
          .frames_per_token = sizes.frames_per_token,
          .window_tokens = sizes.window_tokens,
          .token_size = sizes.token_size(),
          .text_size = sizes.text,
          .defaults = {sizes.timesteps,
                       {kDefaultGuidance, kDefaultGuidance},
                       history_tokens * sizes.frames_per_token},
          .live_history_frames = sizes.frames_per_token,
          .fingerprint = fingerprint};
}

// The text alone, the goals alone, and neither. A branch whose input is absent merges into the last.
std::array<GuidanceBranch, kMaxBranchesPerCharacter> guided_branches(Guidance guidance, bool has_text,
                                                                     bool has_goals) {
  const float text = has_text ? guidance.text : 0;
  const float goals = has_goals ? guidance.constraints : 0;
  return {{{0, 1, 0, text}, {0, 0, 1, goals}, {0, 0, 0, 1 - text - goals}}};
}

struct Character {
  std::uint64_t seed = 0;
  Ground position = Ground::Zero();  // these two hold while there is no history
  double heading = 0;
  Frame end = 0;
  bool single_steps = false;
  std::int64_t given = 0;  // tokens of given motion, which precede frame 0
  std::int64_t tokens = 0;
  std::int64_t furthest = 0;
  std::vector<WorldRoot> roots;  // a ring, by frame
  std::vector<float> contents;   // a ring, by token: its frames' bodies for single steps, else its latent

  WorldRoot& root(Frame frame) { return roots[frame % std::ssize(roots)]; }
};

// What one request's window sees. Frames count from the first generated one.
struct View {
  int history;
  Frame first;
  Frame end;  // of the frames whose constraints count
  int future;
};

class ReleasedGenerator final : public Generator {
 public:
  ReleasedGenerator(const ReleasedModel& model, const GeneratorOptions& options)
      : model_(model),
        sizes_(model.description().sizes),
        options_(options),
        history_(options.sampling.history_frames / sizes_.frames_per_token),
        entries_(history_ + std::max(options.rewind_tokens, sizes_.window_tokens)),
        content_size_(std::max(sizes_.body_size(), sizes_.latent)),
        features_(model.description().figure, sizes_, model.description().statistics.motion),
        goal_(sizes_.joints),
        characters_(options.characters, new_character()) {
    if (options.live) make_window(trained_tokens(sizes_) - sizes_.window_tokens, true);
  }

  void start(int index, const Start& start) override {
    Character& character = characters_.at(index);
    character.seed = start.seed;
    character.position = start.position;
    character.heading = start.heading;
    character.end = start.end;
    starting_ = !options_.live;
    character.single_steps = options_.live || !start.frames.empty();
    const std::ptrdiff_t per_token = sizes_.frames_per_token;
    const std::ptrdiff_t count = std::ssize(start.frames);
    const std::ptrdiff_t tokens = count == 0 ? 0 : std::clamp<std::ptrdiff_t>(count / per_token, 1, history_);
    character.given = character.tokens = character.furthest = tokens;
    for (std::ptrdiff_t frame = 0; frame < tokens * per_token; ++frame) {
      // A motion shorter than a token is taken to have held its first pose.
      character.root(frame) = features_.write_frame(
          start.frames, std::max<std::ptrdiff_t>(count - tokens * per_token + frame, 0),
          content(character, frame / per_token) + frame % per_token * sizes_.body_features());
    }
  }

  void generate(std::span<const WindowRequest> requests) override {
    int future = 0;
    bool encodes = false;
    for (const WindowRequest& request : requests) {
      future = std::max(future, view_of(request).future);
      encodes = encodes || characters_[request.character].single_steps;
    }
    // A clip's first window has the most constraints ahead of it, so only that one allocates. Padding changes
    // rounding, so it does not make do with a longer window that an earlier clip left.
    const auto slots = static_cast<int>(std::bit_ceil(static_cast<unsigned>(future)));
    const bool exactly = std::exchange(starting_, false) && future > 1;
    if (!window_ || (exactly ? slots != window_->most_future() : future > window_->most_future()) ||
        (encodes && !window_->encodes()))
      make_window(slots, encodes);
    window_->begin(future);
    for (const WindowRequest& request : requests) write_entry(request);
    window_->run(requests[0].steps);
    for (int row = 0; row < std::ssize(requests); ++row) read_window(row, requests[row]);
  }

  void rewind(int index, std::int64_t tokens) override {
    Character& character = characters_.at(index);
    const std::int64_t kept = character.given + tokens;
    if (tokens < 0 || kept > character.tokens || character.furthest - kept > entries_ - history_) {
      fail("cannot rewind to token ", tokens, " of ", character.tokens - character.given);
    }
    character.tokens = kept;
  }

  void save(int index, TokenRange kept, Archive& archive) override {
    state(archive, characters_.at(index), kept);
  }

  std::any load(TokenRange kept, Archive& archive) override {
    Character character = new_character();
    state(archive, character, kept);
    character.end = Start().end;
    character.single_steps = true;
    character.tokens = character.furthest = character.given + kept.end;
    return character;
  }

  void resume(int index, TokenRange kept, std::any loaded, FrameRing& frames) override {
    Character& character = characters_.at(index) = std::any_cast<Character>(std::move(loaded));
    const Frame per_token = sizes_.frames_per_token;
    for (Frame frame = kept.first * per_token; frame < kept.end * per_token; ++frame) {
      const Frame own = character.given * per_token + frame;
      features_.read_frame(character.root(own),
                           content(character, own / per_token) + own % per_token * sizes_.body_features(),
                           frames[frame]);
    }
  }

 private:
  [[nodiscard]] Character new_character() const {
    return {.roots = std::vector<WorldRoot>(static_cast<size_t>(entries_) * sizes_.frames_per_token),
            .contents = std::vector<float>(static_cast<size_t>(entries_) * content_size_)};
  }

  // A live character's history is its decoded frames. The decoder saw all of a window and its history, so
  // the latents could not make them again without every window before.
  void state(Archive& archive, Character& character, TokenRange kept) const {
    archive(character.seed, character.position, character.heading);
    archive.within(character.given, 0, history_);
    const std::int64_t oldest = std::max<std::int64_t>(character.given + kept.first - history_, 0);
    for (std::int64_t token = oldest; token < character.given + kept.end; ++token) {
      archive(std::span(content(character, token), sizes_.body_size()));
      for (int frame = 0; frame < sizes_.frames_per_token; ++frame) {
        WorldRoot& root = character.root(token * sizes_.frames_per_token + frame);
        archive(root.position, root.cosine, root.sine);
      }
    }
  }

  void make_window(int future, bool encodes) {
    const Guidance guidance = options_.sampling.guidance;
    const int branches = 1 + (guidance.text != 0 ? 1 : 0) + (guidance.constraints != 0 ? 1 : 0);
    window_.reset();
    window_ = std::make_unique<ReleasedWindow>(sizes_, model_.description().statistics, model_.networks(),
                                               released_steps(sizes_, options_.sampling.steps),
                                               ReleasedShape{.characters = options_.batch,
                                                             .branches = options_.batch * branches,
                                                             .history = history_,
                                                             .future = std::max(future, 1)},
                                               encodes);
  }

  float* content(Character& character, std::int64_t token) const {
    return character.contents.data() + token % entries_ * content_size_;
  }

  [[nodiscard]] Ground origin_of(Character& character) const {
    if (character.tokens == 0) return character.position;
    return ground_of(character.root(character.tokens * sizes_.frames_per_token - 1).position);
  }

  // Calls `visit(place)` for each constrained token in view, counting places from the window's first token.
  template <class Visit>
  void for_constrained_tokens(const WindowRequest& request, const View& view, const Visit& visit) const {
    if (request.constraints == nullptr || options_.sampling.guidance.constraints == 0) return;
    Frame from = view.first;
    while (const std::optional<Frame> frame = request.constraints->next_frame(from, view.end)) {
      const auto place = static_cast<int>((*frame - view.first) / sizes_.frames_per_token);
      visit(place);
      from = view.first + Frame{place + 1} * sizes_.frames_per_token;
    }
  }

  [[nodiscard]] View view_of(const WindowRequest& request) const {
    const Character& character = characters_.at(request.character);
    const auto history = static_cast<int>(std::min<std::int64_t>(history_, character.tokens));
    const Frame first = (character.tokens - character.given) * sizes_.frames_per_token;
    const Frame ahead = character.single_steps
                            ? std::max(trained_tokens(sizes_) - history, sizes_.window_tokens)
                            : kFurthestPlace;
    View view{history, first, std::min(first + ahead * sizes_.frames_per_token, character.end), 0};
    for_constrained_tokens(request, view,
                           [&](int place) { view.future += place >= sizes_.window_tokens ? 1 : 0; });
    return view;
  }

  void write_entry(const WindowRequest& request) {
    Character& character = characters_[request.character];
    const int per_token = sizes_.frames_per_token;
    const int window = sizes_.window_tokens;
    const View view = view_of(request);
    const std::int64_t oldest = character.tokens - view.history;
    const auto kept = static_cast<int>(
        character.single_steps ? window
                               : std::clamp<Frame>((view.end - view.first - 1) / per_token + 1, 1, window));
    const bool has_text = std::ranges::any_of(request.text, [](float value) { return value != 0; });
    const bool has_goals =
        request.constraints != nullptr && request.constraints->next_frame(view.first, view.end);
    const auto branches = guided_branches(options_.sampling.guidance, has_text, has_goals);
    const ReleasedWindow::Inputs inputs = window_->add(
        {.record = {{character.seed, character.tokens - character.given, 0, 0, 0, request.character},
                    view.history,
                    view.future,
                    character.single_steps ? 1 : 0,
                    kept},
         .heading = view.history == 0 ? character.heading : character.root(oldest * per_token).heading(),
         .text = request.text,
         .noise = request.noise,
         .branches = branches});

    const Ground origin = origin_of(character);
    for (std::ptrdiff_t index = 0; index < view.history; ++index) {
      float* token = inputs.history + index * sizes_.token_size();
      for (std::ptrdiff_t frame = 0; frame < per_token; ++frame) {
        features_.write_root(character.root((oldest + index) * per_token + frame), origin,
                             token + frame * kReleasedRoot);
      }
      const float* stored = content(character, oldest + index);
      if (character.single_steps) {
        std::copy_n(stored, sizes_.body_size(), inputs.frames + index * sizes_.body_size());
      } else {
        std::copy_n(stored, sizes_.latent, token + sizes_.root_size());
      }
    }

    int future = 0;
    for_constrained_tokens(request, view, [&](int place) {
      const std::ptrdiff_t slot = place < window ? place : window + future;
      if (place >= window) inputs.future_places[future++] = static_cast<float>(place);
      for (int within = 0; within < per_token; ++within) {
        const Frame frame = view.first + Frame{place} * per_token + within;
        if (frame < view.end && request.constraints->goal_at(frame, goal_))
          features_.write_goal(goal_, origin, within, inputs.goals + slot * sizes_.goal_size());
      }
    });
  }

  void read_window(int row, const WindowRequest& request) {
    Character& character = characters_[request.character];
    const Normalisation& latents = model_.description().statistics.latent;
    const Codebook codebook{sizes_.code_levels, latents.mean.data(), latents.scale.data()};
    const Ground origin = origin_of(character);
    const std::ptrdiff_t per_token = sizes_.frames_per_token;
    for (std::ptrdiff_t index = 0; index < sizes_.window_tokens; ++index, ++character.tokens) {
      const float* token = window_->tokens(row) + index * sizes_.token_size();
      const float* body = window_->body(row) + index * sizes_.body_size();
      for (std::ptrdiff_t frame = 0; frame < per_token; ++frame) {
        WorldRoot& root = character.root(character.tokens * per_token + frame);
        root = features_.read_root(token + frame * kReleasedRoot, origin);
        features_.read_frame(root, body + frame * sizes_.body_features(),
                             request.frames[index * per_token + frame]);
      }
      float* stored = content(character, character.tokens);
      if (character.single_steps) {
        std::copy_n(body, sizes_.body_size(), stored);
        continue;
      }
      for (int channel = 0; channel < sizes_.latent; ++channel)
        stored[channel] =
            codebook.latent(codebook.snapped(token[sizes_.root_size() + channel], channel), channel);
    }
    character.furthest = std::max(character.furthest, character.tokens);
  }

  const ReleasedModel& model_;
  const ReleasedSizes& sizes_;
  GeneratorOptions options_;
  int history_;  // the most tokens that a window sees
  int entries_;  // of each ring: that history, and everything that a rewind may drop
  int content_size_;
  ReleasedFeatures features_;
  FrameGoal goal_;
  std::vector<Character> characters_;
  bool starting_ = false;  // a clip, whose first window has not been made
  std::unique_ptr<ReleasedWindow> window_;
};

}  // namespace

ReleasedModel::ReleasedModel(ReleasedDescription description, ReleasedBackend networks)
    : Model(info_of(description), networks.backend->pool(), Batching{}),
      description_(std::move(description)),
      networks_(std::move(networks)),
      pool_(*networks_.backend) {}

std::unique_ptr<Generator> ReleasedModel::make_generator(const GeneratorOptions& options) const {
  if (options.sampling.history_frames > kMostHistoryFrames) {
    fail("history_frames must be at most ", kMostHistoryFrames, ", not ", options.sampling.history_frames);
  }
  released_steps(description_.sizes, options.sampling.steps);  // throws now, and not in the first window
  return pool_.lend(options, [&] { return std::make_unique<ReleasedGenerator>(*this, options); });
}

}  // namespace ardy

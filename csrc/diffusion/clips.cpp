#include "diffusion/clips.h"

#include <algorithm>

#include "animation/cleanup.h"
#include "base/error.h"
#include "diffusion/frame_ring.h"

namespace ardy {
namespace {

constexpr int kLargestBatch = 32;

// One sample in the making. Its frames wait in a ring until clean-up has seen far enough ahead.
struct Sample {
  Sample(const ModelInfo& info, const ConstraintSet& asked)
      : routed(asked),
        window(info.window_frames(), Pose(info.figure.skeleton.size())),
        made(info.window_frames() + Cleanup::kLookAhead + 2, info.figure.skeleton.size()),
        cleanup(info.figure) {}

  ConstraintSet routed;
  std::vector<Pose> window;
  FrameRing made;
  Cleanup cleanup;
};

std::vector<WindowPrompt> plan_windows(const ModelInfo& info, const Script& script, Frame frames) {
  for (const TimedText& prompt : script.prompts) {
    const double first = token_of(info, prompt) * info.frames_per_token;
    if (!prompt.embedding.empty() && first >= static_cast<double>(frames)) {
      fail("the prompt at ", prompt.seconds, " s would never play: it takes hold at ", first / info.fps,
           " s, and the clip ends at ", static_cast<double>(frames) / info.fps, " s");
    }
  }
  std::vector<WindowPrompt> windows;
  for (std::int64_t token = 0; token * info.frames_per_token < frames; token += windows.back().kept) {
    windows.push_back(window_prompt(info, script.prompts, token));
  }
  if (!script.noise.empty() && script.noise_of(info, windows.size() - 1).empty()) {
    fail("this clip needs noise for ", windows.size(), " windows, but was given ",
         script.noise.size() / info.window_tokens / info.token_size);
  }
  return windows;
}

}  // namespace

void generate_clips(const Model& model, const SamplingOptions& sampling, const Script& script, Frame frames,
                    int samples, const FrameSink& sink) {
  const ModelInfo& info = model.info();
  script.check(info);
  ConstraintSet constraints(info.figure.skeleton.size(), info.fps);
  for (const Constraint& constraint : script.constraints) constraints.add(constraint);
  const std::vector<WindowPrompt> windows = plan_windows(info, script, frames);

  const int largest = std::min(samples, kLargestBatch);
  const auto generator = model.generator(
      {.sampling = sampling, .characters = largest, .batch = largest, .rewind_tokens = info.window_tokens});
  Router router = script.router(info);
  Pose pose(info.figure.skeleton.size());
  std::vector<WindowRequest> requests;
  for (int first_sample = 0; first_sample < samples; first_sample += largest) {
    std::vector<Sample> batch(std::min(largest, samples - first_sample), Sample(info, constraints));
    for (int character = 0; character < std::ssize(batch); ++character) {
      Start start = script.start();
      start.seed += first_sample + character;
      start.end = frames;
      generator->start(character, start);
    }
    Frame made = 0;
    Frame sent = 0;
    for (size_t index = 0; index < windows.size(); ++index) {
      requests.clear();
      for (Sample& sample : batch) {
        const Lead lead = router.plan(made, made == 0 ? script.route_start() : sample.made.route_start(made),
                                      std::nullopt, sample.routed);
        requests.push_back({static_cast<int>(requests.size()), windows[index].text, &sample.routed,
                            script.noise_of(info, index), sample.window,
                            script.course(info, windows[index].text, lead)});
      }
      generator->generate(requests);
      const Frame first = made;
      made += Frame{windows[index].kept} * info.frames_per_token;
      const Frame ready = made >= frames ? frames : std::max(sent, made - Cleanup::kLookAhead);
      for (int character = 0; character < std::ssize(batch); ++character) {
        Sample& sample = batch[character];
        if (windows[index].kept < info.window_tokens)
          generator->rewind(character, made / info.frames_per_token);
        sample.made.write(first, std::span(sample.window).first(made - first));
        for (Frame frame = sent; frame < ready; ++frame) {
          pose = sample.made[frame];
          if (script.cleans_up(info)) {
            const auto moment = Cleanup::next_moment(constraints, frame);
            sample.cleanup.apply(constraints, frame,
                                 moment && *moment < made ? &sample.made[*moment] : nullptr, pose);
          }
          sink(first_sample + character, frame, pose);
        }
      }
      sent = ready;
    }
  }
}

}  // namespace ardy

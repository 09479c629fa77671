#include "diffusion/clips.h"

#include <algorithm>
#include <atomic>

#include "animation/cleanup.h"
#include "base/error.h"
#include "diffusion/frame_ring.h"

namespace ardy {
namespace {

// One sample in the making. Its frames wait in a ring until clean-up has seen far enough ahead.
struct Sample {
  Sample(const ModelInfo& info, const Script& script, const ConstraintSet& asked, WorldFit its_world)
      : router(script.router(info)),
        routed(asked),
        window(info.window_frames(), Pose(info.figure.skeleton.size())),
        made(info.window_frames() + Cleanup::kLookAhead + 2, info.figure.skeleton.size()),
        cleanup(info.figure),
        world(std::move(its_world)),
        finished(info.figure.skeleton.size()) {}

  Router router;
  ConstraintSet routed;
  std::vector<Pose> window;
  FrameRing made;
  Cleanup cleanup;
  HandEasing hands;
  WorldFit world;
  Pose finished;
  PromptStick stick;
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

// What all samples share.
struct Job {
  const Model& model;
  const Script& script;
  ConstraintSet constraints;
  WorldFit world;
  std::vector<WindowPrompt> windows;
  Frame frames;
  const FrameSink& sink;
};

// Makes `count` samples from `first_sample` on. After each window, it goes on if `report(new_frames)`.
void generate_batch(const Job& job, Generator& generator, int first_sample, int count,
                    const std::function<bool(Frame)>& report) {
  const ModelInfo& info = job.model.info();
  const Script& script = job.script;
  std::vector<Sample> batch(count, Sample(info, script, job.constraints, job.world));
  std::vector<WindowRequest> requests(count);
  for (int character = 0; character < count; ++character) {
    Start start = script.start();
    start.seed += first_sample + character;
    start.end = job.frames;
    generator.start(character, start);
  }
  Frame made = 0;
  Frame sent = 0;
  for (size_t index = 0; index < job.windows.size(); ++index) {
    const WindowPrompt& prompt = job.windows[index];
    job.model.pool().for_each(count, kWindowsPerTask, [&](int character, int /*worker*/) {
      Sample& sample = batch[character];
      const RouteStart at = made == 0 ? script.route_start() : sample.made.route_start(made);
      const Lead lead = sample.router.plan(made, at, sample.stick.steering(prompt.speed, at),
                                           Script::goes_forward(info, prompt.text), sample.routed);
      requests[character] = {character,      prompt.text,
                             &sample.routed, script.noise_of(info, index),
                             sample.window,  script.course(info, prompt.text, lead)};
    });
    generator.generate(requests);
    const Frame first = made;
    made += Frame{prompt.kept} * info.frames_per_token;
    const Frame ready = made >= job.frames ? job.frames : std::max(sent, made - Cleanup::kLookAhead);
    job.model.pool().for_each(count, kWindowsPerTask, [&](int character, int /*worker*/) {
      Sample& sample = batch[character];
      if (prompt.kept < info.window_tokens) generator.rewind(character, made / info.frames_per_token);
      shape_hands(info, requests[character]);
      sample.made.write(first, std::span(sample.window).first(made - first));
      for (Frame frame = sent; frame < ready; ++frame) {
        sample.finished = sample.made[frame];
        if (script.cleans_up(info)) {
          const auto moment = Cleanup::next_moment(job.constraints, frame);
          sample.cleanup.apply(job.constraints, frame,
                               moment && *moment < made ? &sample.made[*moment] : nullptr, sample.finished);
        }
        sample.hands.apply(sample.finished.hands, info.fps);
        if (!sample.world.is_idle())
          sample.world.apply(job.constraints, frame, sample.made.outlook(frame, made, {}), sample.finished);
        job.sink(first_sample + character, frame, sample.finished);
      }
    });
    if (!report((ready - sent) * count)) return;
    sent = ready;
  }
}

int rounded_up(int dividend, int divisor) { return (dividend + divisor - 1) / divisor; }

}  // namespace

void generate_clips(const Model& model, const SamplingOptions& sampling, const Script& script, Frame frames,
                    int samples, const FrameSink& sink, const ClipProgress& progress) {
  const ModelInfo& info = model.info();
  script.check(info);
  ConstraintSet constraints(info.figure.skeleton.size(), info.fps);
  for (const Constraint& constraint : script.constraints) constraints.check(constraint);
  WorldFit world = script.world_fit(info);
  for (Constraint& constraint : world.take(script.constraints, 0)) constraints.add(std::move(constraint));
  const Job job{model,  script, std::move(constraints), std::move(world), plan_windows(info, script, frames),
                frames, sink};

  // A few samples go in one batch, whose work the threads share. Many go in equal batches, a lane's on its
  // own thread.
  const Batching batching = model.batching();
  const int lanes = 2 * samples >= batching.characters ? batching.lanes : 1;
  const int batches = rounded_up(samples, batching.characters) * lanes;
  const int size = rounded_up(samples, batches);
  std::atomic<int> next_sample = 0;
  std::atomic<Frame> done = 0;
  std::atomic<bool> abandoned = false;
  model.pool().parallel_for(lanes, [&](int /*lane*/, int worker) {
    const auto report = [&](Frame more) {
      done += more;
      if (worker == 0 && progress) progress(done);
      return !abandoned;
    };
    try {
      std::unique_ptr<Generator> generator;
      for (int first = 0; !abandoned && (first = next_sample.fetch_add(size)) < samples;) {
        if (!generator) {
          generator = model.generator(
              {.sampling = sampling, .characters = size, .batch = size, .rewind_tokens = info.window_tokens});
        }
        generate_batch(job, *generator, first, std::min(size, samples - first), report);
      }
    } catch (...) {
      abandoned = true;
      throw;
    }
  });
}

}  // namespace ardy

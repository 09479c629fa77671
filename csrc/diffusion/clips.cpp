#include "diffusion/clips.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "animation/cleanup.h"
#include "base/error.h"
#include "diffusion/performer.h"

namespace ardy {
namespace {

// One sample in the making. Its frames wait in a ring until clean-up has seen far enough ahead.
struct Sample {
  Sample(const ModelInfo& info, const Script& script, const ConstraintSet& asked, WorldFit its_world)
      : router(script.router(info)),
        routed(asked),
        window(info.window_frames(), Pose(info.figure.skeleton.size())),
        made(info.window_frames() + Cleanup::kLookAhead + 2, info.figure.skeleton.size()),
        performer(info, script.prompts, script.route_start().heading, asked),
        cleanup(info.figure),
        world(std::move(its_world)),
        finished(info.figure.skeleton.size()) {}

  Router router;
  ConstraintSet routed;
  std::vector<Pose> window;
  FrameRing made;
  Frame end = 0;   // of `made`
  Frame sent = 0;  // frames
  size_t windows = 0;
  int kept = 0;  // tokens of the window in progress
  Performer performer;
  Cleanup cleanup;
  HandEasing hands;
  WorldFit world;
  Pose finished;
  PromptStick stick;
};

void check_windows(const ModelInfo& info, const Script& script, Frame frames) {
  for (const TimedText& prompt : script.prompts) {
    const double first = token_of(info, prompt) * info.frames_per_token;
    if (!prompt.embedding.empty() && first >= static_cast<double>(frames)) {
      fail("the prompt at ", prompt.seconds, " s would never play: it takes hold at ", first / info.fps,
           " s, and the clip ends at ", static_cast<double>(frames) / info.fps, " s");
    }
  }
  size_t windows = 0;
  for (std::int64_t token = 0; token * info.frames_per_token < frames; ++windows)
    token += window_prompt(info, script.prompts, token).kept;
  if (!script.noise.empty() && script.noise_of(info, windows - 1).empty()) {
    fail("this clip needs noise for ", windows, " windows, but was given ",
         script.noise.size() / info.window_tokens / info.token_size);
  }
}

// What all samples share.
struct Job {
  const Model& model;
  const Script& script;
  ConstraintSet constraints;
  WorldFit world;
  Frame frames;
  const FrameSink& sink;
  std::vector<std::vector<Event>>& events;  // by sample
};

WindowRequest prepare(const Job& job, Sample& sample, int character) {
  const ModelInfo& info = job.model.info();
  const Script& script = job.script;
  const std::int64_t token = sample.end / info.frames_per_token;
  WindowPrompt prompt = window_prompt(info, script.prompts, token);
  const Takeover* shot = sample.performer.takeovers().overrule(info, token, prompt);
  sample.kept = prompt.kept;
  const RouteStart at = sample.end == 0 ? script.route_start() : sample.made.route_start(sample.end);
  Steering carried;
  std::span<const Steering> steering = sample.stick.steering(prompt.speed, at);
  if (shot != nullptr) steering = shot->steering(info, steering, carried);
  const Lead lead =
      sample.router.plan(sample.end, at, steering, Script::goes_forward(info, prompt.text), sample.routed);
  return {character,      prompt.text,
          &sample.routed, script.noise_of(info, sample.windows++),
          sample.window,  script.course(info, prompt.text, lead),
          prompt.insists};
}

// Sends the next frame. If it begins or ends a one-shot, what was made after that is dropped.
void send_frame(const Job& job, Sample& sample, int number) {
  const ModelInfo& info = job.model.info();
  const Frame frame = sample.sent++;
  Performer& performer = sample.performer;
  const Takeovers before = performer.takeovers();
  if (frame % info.frames_per_token == 0)
    performer.set_prompt(window_prompt(info, job.script.prompts, frame / info.frames_per_token).text);
  performer.watch(sample.made, frame, sample.end, static_cast<double>(frame) / info.fps, job.events[number]);
  sample.finished = sample.made[frame];
  performer.lay_over(sample.finished);
  if (job.script.cleans_up(info)) {
    const auto moment = Cleanup::next_moment(job.constraints, frame);
    sample.cleanup.apply(job.constraints, frame,
                         moment && *moment < sample.end ? &sample.made[*moment] : nullptr, sample.finished);
  }
  sample.hands.apply(sample.finished.hands, info.fps);
  if (!sample.world.is_idle())
    sample.world.apply(job.constraints, frame, sample.made.outlook(frame, sample.end, {}), sample.finished);
  job.sink(number, frame, sample.finished);

  const std::int64_t token = performer.token_from(sample.sent);
  performer.begin(sample.sent, token, job.constraints);
  if (const auto changed =
          before.difference(performer.takeovers(), token, sample.end / info.frames_per_token))
    sample.end = *changed * info.frames_per_token;
}

// Makes `count` samples from `first_sample` on. After each window, it goes on if `report(new_frames)`.
void generate_batch(const Job& job, Generator& generator, int first_sample, int count,
                    const std::function<bool(Frame)>& report) {
  const ModelInfo& info = job.model.info();
  const Script& script = job.script;
  std::vector<Sample> batch(count, Sample(info, script, job.constraints, job.world));
  std::vector<int> unfinished(count);
  std::iota(unfinished.begin(), unfinished.end(), 0);
  std::vector<WindowRequest> requests;
  for (int character = 0; character < count; ++character) {
    Start start = script.start();
    start.seed += first_sample + character;
    start.end = job.frames;
    generator.start(character, start);
  }
  while (!unfinished.empty()) {
    const auto rows = static_cast<int>(unfinished.size());
    requests.resize(rows);
    job.model.pool().for_each(rows, kWindowsPerTask, [&](int row, int /*worker*/) {
      requests[row] = prepare(job, batch[unfinished[row]], unfinished[row]);
    });
    generator.generate(requests);
    std::atomic<Frame> sent = 0;
    job.model.pool().for_each(rows, kWindowsPerTask, [&](int row, int /*worker*/) {
      const int character = unfinished[row];
      Sample& sample = batch[character];
      const Frame generated = sample.end + info.window_frames();
      const Frame kept = Frame{sample.kept} * info.frames_per_token;
      shape_hands(info, requests[row]);
      sample.made.write(sample.end, std::span(sample.window).first(kept));
      sample.end += kept;
      const Frame first = sample.sent;
      while (sample.sent < (sample.end >= job.frames ? job.frames : sample.end - Cleanup::kLookAhead))
        send_frame(job, sample, first_sample + character);
      if (sample.end < generated) generator.rewind(character, sample.end / info.frames_per_token);
      sent += sample.sent - first;
    });
    if (!report(sent)) return;
    std::erase_if(unfinished, [&](int character) { return batch[character].sent == job.frames; });
  }
}

int rounded_up(int dividend, int divisor) { return (dividend + divisor - 1) / divisor; }

}  // namespace

std::vector<std::vector<Event>> generate_clips(const Model& model, const SamplingOptions& sampling,
                                               const Script& script, Frame frames, int samples,
                                               const FrameSink& sink, const ClipProgress& progress) {
  const ModelInfo& info = model.info();
  script.check(info);
  ConstraintSet constraints(info.figure.skeleton.size(), info.fps);
  for (const Constraint& constraint : script.constraints) constraints.check(constraint);
  WorldFit world = script.world_fit(info);
  for (Constraint& constraint : world.take(script.constraints, 0)) constraints.add(std::move(constraint));
  check_windows(info, script, frames);
  std::vector<std::vector<Event>> events(samples);
  const Job job{model, script, std::move(constraints), std::move(world), frames, sink, events};
  // A one-shot takes back what was made ahead of the frame that shows its climax.
  const int ahead = plays_of(script.prompts).empty() ? 0 : Cleanup::kLookAhead / info.frames_per_token + 1;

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
          generator = model.generator({.sampling = sampling,
                                       .characters = size,
                                       .batch = size,
                                       .rewind_tokens = info.window_tokens + ahead});
        }
        generate_batch(job, *generator, first, std::min(size, samples - first), report);
      }
    } catch (...) {
      abandoned = true;
      throw;
    }
  });
  return events;
}

}  // namespace ardy

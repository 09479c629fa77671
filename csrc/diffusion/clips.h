// Generates whole clips.
#pragma once

#include <functional>

#include "animation/event.h"
#include "diffusion/script.h"

namespace ardy {

// Receives each sample's frames in order. Threads call it for different samples at once.
using FrameSink = std::function<void(int sample, Frame frame, const Pose& pose)>;
// Is told the number of frames done in all, on the caller's thread. It may throw to abandon the job.
using ClipProgress = std::function<void(Frame done)>;

// Sample i has the script's seed plus i. Checks the whole request before any work, and returns each
// sample's events.
std::vector<std::vector<Event>> generate_clips(const Model& model, const SamplingOptions& sampling,
                                               const Script& script, Frame frames, int samples,
                                               const FrameSink& sink, const ClipProgress& progress = {});

}  // namespace ardy

#pragma once

#include "sampler/channel.h"

namespace ardy {

// Between two actions a network is least sure, and a joint may jump where one token's frames join the next's.
// For a while after a new prompt, this eases each join until it is no sharper than the frames beside it, or
// than the motion before the prompt. Frames inside a token stay as they are, so a kick keeps its snap.
class JoinSmoother {
 public:
  // `info` must outlive this.
  explicit JoinSmoother(const ModelInfo& info);

  void new_prompt_at(Frame frame);
  // Call whenever `plan` has grown, with the first of its new frames. The one before that may change too.
  void smooth(Plan& plan, Frame first);

 private:
  float& peak(Frame frame) { return peaks_[frame % std::ssize(peaks_)]; }
  // The largest second difference of any joint's position, in metres.
  float measure(const Plan& plan, Frame frame);
  void ease(Plan& plan, Frame frame, float allowed);

  const ModelInfo& info_;
  Frame until_ = 0;
  float old_peak_ = 0;
  std::vector<float> peaks_;  // measured on recent frames as they were generated
  std::array<std::vector<Vec3>, 3> positions_;
  Pose between_;
};

}  // namespace ardy

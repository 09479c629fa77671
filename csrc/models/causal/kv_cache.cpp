#include "models/causal/kv_cache.h"

#include "models/kernels.h"

namespace ardy {

KvCaches::KvCaches(Device& device, const CausalSizes& sizes, const CausalBuffers& buffers, int most_rows,
                   bool gathers)
    : body{sizes.body, buffers.body_cache, nullptr},
      root{sizes.root, buffers.root_cache, nullptr},
      mask(device.floats(most_rows, sizes.sliding_window)),
      device_(device),
      records_(buffers.records),
      sliding_window_(sizes.sliding_window),
      window_tokens_(sizes.window_tokens) {
  if (!gathers) return;
  for (Stage* stage : {&body, &root})
    stage->gathered = device.floats(most_rows, sliding_window_, stage->ring.entry_size);
}

void KvCaches::recall(const GuidanceBranch* branches, int rows) {
  branches_ = branches;
  device_.launch(MaskHistory{
      .records = records_, .count = sliding_window_, .branches = branches, .rows = rows, .out = mask});
  for (const Stage* stage : {&body, &root}) {
    if (stage->gathered == nullptr) continue;
    device_.launch(GatherRing{.records = records_,
                              .ring = stage->ring,
                              .parts = stage->stack.layers,
                              .count = sliding_window_,
                              .branches = branches,
                              .rows = rows,
                              .out = stage->gathered});
  }
}

Keys KvCaches::keys(const Stage& stage, int layer, int first, int count) const {
  const int width = 2 * stage.stack.width;
  Ring ring = stage.ring;
  ring.data += std::ptrdiff_t{layer} * width;
  return {.rows = Tensor(nullptr, count, sliding_window_, width),
          .mask = Tensor(mask, first + count, sliding_window_, 1).groups_from(first),
          .in_ring = branches_ ? RingKeys{records_, branches_ + first, ring}
                               : RingKeys{records_.from(first), nullptr, ring}};
}

void KvCaches::append(const Stage& stage, const Tensor& entries, int first) const {
  device_.launch(AppendRing{.records = records_.from(first),
                            .ring = stage.ring,
                            .parts = stage.stack.layers,
                            .count = window_tokens_,
                            .characters = entries.groups(),
                            .entries = entries.data(),
                            .stride = entries.place().stride});
}

}  // namespace ardy

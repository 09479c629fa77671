#include "backends/cpu/attention_runner.h"

#include <algorithm>

namespace ardy::cpu {
namespace {

int all_keys(const Attention& op) {
  int total = 0;
  for (const Keys& run : op.keys) total += run.rows.rows();
  return total;
}

int last_place_seen(const Attention& op, int query) {
  return all_keys(op) - (op.causal ? op.queries.rows() - query : 1);
}

bool skips(const Attention& op, int group, int query) { return op.skip && *op.skip.at(group, query) != 0; }

}  // namespace

AttentionRunner::AttentionRunner(ThreadPool& pool, Operations::Extents most)
    : pool_(pool),
      keys_(std::max(most.rows, most.keys)),
      places_(keys_.size()),
      seen_(most.keys),
      bias_(most.keys),
      out_(most.rows),
      scores_size_(static_cast<int>(head_scratch_size(most.keys, most.width)) + kLineFloats),
      scores_(static_cast<size_t>(pool.threads()) * scores_size_) {
  batches_.reserve(most.rows);
}

int AttentionRunner::list_keys(const Attention& op, int group, int first) {
  int place = 0;
  for (const auto& [rows, mask, in_ring] : op.keys) {
    const RecordHeader* header = in_ring.ring.data ? &in_ring.header(group) : nullptr;
    for (int index = 0; index < rows.rows(); ++index, ++place) {
      if (mask && *mask.at(group, index) != 0) continue;
      keys_[first] = header ? in_ring.ring.at(header->state, header->token - rows.rows() + index)
                            : rows.at(group, index);
      places_[first++] = place;
    }
  }
  return first;
}

void AttentionRunner::query_by_query(const Attention& op) {
  const int width = op.queries.width();
  const ConstRows table{op.bias, op.heads};
  const int total = all_keys(op);
  for (int group = 0; group < op.queries.groups(); ++group) {
    const int listed = list_keys(op, group, 0);
    for (int query = 0; query < op.queries.rows(); ++query) {
      if (skips(op, group, query)) continue;
      const int last = last_place_seen(op, query);
      size_t count = 0;
      for (int key = 0; key < listed && places_[key] <= last; ++key) {
        bias_[count] = table[query * total + places_[key]];
        if (*bias_[count] != kHidden) seen_[count++] = keys_[key];
      }
      attend(op.queries.at(group, query), {seen_.data(), count}, width, op.heads, width / op.heads,
             ConstRows::listed(bias_.data()), op.out.at(group, query), scores_.data());
    }
  }
}

void AttentionRunner::head_by_head(const Attention& op) {
  batches_.clear();
  int rows = 0;
  for (int group = 0, end_key = 0; group < op.queries.groups(); ++group) {
    const int first_key = end_key;
    end_key = list_keys(op, group, first_key);
    const auto places = places_.begin() + first_key;
    for (int query = 0; query < op.queries.rows(); ++query) {
      if (skips(op, group, query)) continue;
      if (batches_.empty() || batches_.back().first_key != first_key ||
          batches_.back().queries.count == QueryGroup::kMost)
        batches_.push_back({rows, first_key, {}});
      QueryGroup& batch = batches_.back().queries;
      out_[rows++] = op.out.at(group, query);
      batch.queries[batch.count] = op.queries.at(group, query);
      batch.visible[batch.count++] = static_cast<int>(
          std::upper_bound(places, places_.begin() + end_key, last_place_seen(op, query)) - places);
    }
  }

  const int count = static_cast<int>(batches_.size());
  const int width = op.queries.width();
  const int head_size = width / op.heads;
  // Consecutive tasks share a head, so that one thread reads its keys.
  pool_.parallel_for(op.heads * count, [&](int task, int worker) {
    const Batch& batch = batches_[task % count];
    attend_head(batch.queries, &keys_[batch.first_key], width, task / count * head_size, head_size,
                Rows::listed(&out_[batch.first_out]), Rows{scores_.data(), scores_size_}[worker]);
  });
}

void AttentionRunner::run(const Attention& op) { op.bias ? query_by_query(op) : head_by_head(op); }

}  // namespace ardy::cpu

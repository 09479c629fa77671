#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <utility>

namespace ardy {

// Values that each last from one time to another. It is a persistent treap: nodes never change and copies
// share them, so a copy for another thread costs nothing, and an insertion or a search takes O(log n).
template <class Value>
class IntervalTree {  // NOLINT(bugprone-random-generator-seed): it needs balance, not surprise
 public:
  struct Entry {
    double first;
    double last;
    std::uint64_t rank;  // 1 for the first insertion, and so on
    std::shared_ptr<const Value> value;
  };

  void insert(double first, double last, std::shared_ptr<const Value> value) {
    const auto [before, after] = split(root_, first);
    const Entry entry{first, last, ++insertions_, std::move(value)};
    root_ = join(join(before, node(entry, priorities_(), nullptr, nullptr)), after);
  }

  void erase_ending_before(double time) { root_ = ending_from(root_, time); }
  [[nodiscard]] bool reaches(double time) const { return root_ && root_->latest >= time; }

  // The earliest entry that `wanted` accepts, of those whose times `scale` takes into part of [from, to).
  // `scale` must never fall.
  template <class Scale, class Time, class Wanted>
  const Entry* find(const Scale& scale, Time from, Time to, const Wanted& wanted) const {
    const auto search = [&](const auto& self, const Link& at) -> const Entry* {
      if (!at || scale(at->latest) < from) return nullptr;
      if (const Entry* found = self(self, at->left)) return found;
      if (scale(at->entry.first) >= to) return nullptr;
      return scale(at->entry.last) >= from && wanted(at->entry) ? &at->entry : self(self, at->right);
    };
    return from < to ? search(search, root_) : nullptr;
  }

 private:
  struct Node;
  using Link = std::shared_ptr<const Node>;
  struct Node {
    Entry entry;
    std::uint64_t priority;
    Link left, right;
    double latest;  // the last time in this subtree
  };

  static Link node(const Entry& entry, std::uint64_t priority, const Link& left, const Link& right) {
    const double latest =
        std::max({entry.last, left ? left->latest : entry.last, right ? right->latest : entry.last});
    return std::make_shared<const Node>(
        Node{.entry = entry, .priority = priority, .left = left, .right = right, .latest = latest});
  }

  static Link with_children(const Link& at, const Link& left, const Link& right) {
    return left == at->left && right == at->right ? at : node(at->entry, at->priority, left, right);
  }

  // Those that begin by `time`, and the others.
  static std::pair<Link, Link> split(const Link& at, double time) {
    if (!at) return {};
    const bool is_early = at->entry.first <= time;
    const auto [before, after] = split(is_early ? at->right : at->left, time);
    return is_early ? std::pair(with_children(at, at->left, before), after)
                    : std::pair(before, with_children(at, after, at->right));
  }

  static Link join(const Link& before, const Link& after) {
    if (!before || !after) return before ? before : after;
    return before->priority > after->priority
               ? with_children(before, before->left, join(before->right, after))
               : with_children(after, join(before, after->left), after->right);
  }

  static Link ending_from(const Link& at, double time) {
    if (!at || at->latest < time) return nullptr;
    const Link left = ending_from(at->left, time);
    const Link right = at->entry.first < time ? ending_from(at->right, time) : at->right;
    return at->entry.last < time ? join(left, right) : with_children(at, left, right);
  }

  Link root_;
  std::uint64_t insertions_ = 0;
  std::minstd_rand priorities_;
};

}  // namespace ardy

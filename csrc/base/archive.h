// How a character's state is saved and loaded. A class lists its state once, for both:
//
//   void state(auto& archive) {
//     archive(position_, contacts_, easings_, goal_);  // numbers, Eigen, containers, anything with `state`
//     archive.within(frames_left_, 1, 100);            // whatever indexes, divides or bounds a loop
//     archive.joint(joint_);
//   }
//
// Leave out scratch, and what the constructor works out. Loading fills a newly made object from untrusted
// bytes, and saving must write to nothing. Values have no names, so a change to any list is a new format.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <typeindex>
#include <unordered_map>
#include <variant>
#include <vector>

namespace ardy {

using Bytes = std::vector<std::uint8_t>;

class Archive {
 public:
  static constexpr int kFormat = 1;
  // Of plain numbers. Sums and squares of these still fit their types.
  static constexpr double kLargestReal = 1e12;
  static constexpr std::int64_t kLargestInt = 1U << 29U;
  static constexpr std::int64_t kLargestLong = 1ULL << 40U;

  // Of the model whose character this is.
  struct Sizes {
    int joints = 0;
    int actions = 0;
  };

  // For saving.
  explicit Archive(Sizes sizes) : sizes_(sizes) {}
  // For loading. Throws unless `bytes` is a whole snapshot in this format.
  Archive(Sizes sizes, std::span<const std::uint8_t> bytes);

  [[nodiscard]] bool loads() const { return loads_; }
  // What has been saved.
  [[nodiscard]] Bytes bytes() const;
  // Throws unless everything has been loaded.
  void finish() const { require(next_ == values_.size(), "its length"); }

  // A vector's length is stored, and an array's or a span's is not.
  void operator()(auto&&... values) { (one(values), ...); }
  // For a container whose length the constructor sets.
  void fixed(auto& values) { one(std::span(values)); }

  // For integers and enumerations. Both bounds are allowed.
  template <class Whole>
  void within(Whole& value, auto lowest, auto highest) {
    const std::int64_t stored = integer(static_cast<std::int64_t>(value));
    require(stored >= static_cast<std::int64_t>(lowest) && stored <= static_cast<std::int64_t>(highest),
            "a count or an index");
    if (loads_) value = static_cast<Whole>(stored);
  }
  void joint(int& index) { within(index, 0, sizes_.joints - 1); }
  // A place in the action table, or -1.
  void action(int& index) { within(index, -1, sizes_.actions - 1); }
  // For a number that users may make as large as they like, if it is finite.
  void unbounded(double& value);

  // Stores `value` when saving, and returns what was stored.
  bool flag(bool value) {
    one(value);
    return value;
  }
  // Likewise, for how many items follow. It is never more than the snapshot has room for.
  size_t count(size_t value) {
    within(value, 0, values_.size() - next_);
    return value;
  }

  // When loading, throws unless `holds`. `what` names the part.
  void require(bool holds, const char* what) const {
    if (loads_ && !holds) refuse(what);
  }

  using Value = std::variant<std::int64_t, double, Bytes>;

 private:
  [[noreturn]] static void refuse(const char* what);
  template <class Kind>
  const Kind& take();
  std::int64_t integer(std::int64_t value);
  // Zeros take no room.
  void packed(std::span<std::byte> values);
  void text(Bytes& bytes);

  template <class Real>
  void reals(std::span<Real> values) {
    packed(std::as_writable_bytes(values));
    for (const Real value : values) require(std::abs(value) <= kLargestReal, "a number");
  }

  template <class Item>
  void one(std::span<Item> items) {
    if constexpr (std::is_floating_point_v<Item>) {
      reals(items);
    } else {
      for (Item& item : items) one(item);
    }
  }

  // What several holders share is stored once.
  template <class Item>
  void one(std::shared_ptr<const Item>& pointer) {
    size_t index = loads_ ? 0 : place_of(pointer.get());
    within(index, 0, shared_.size());
    if (index == shared_.size()) {
      if (loads_) pointer = std::make_shared<Item>();
      shared_.emplace_back(pointer, typeid(Item));
      one(const_cast<Item&>(*pointer));
    }
    require(shared_[index].second == typeid(Item), "a reference");
    if (loads_) pointer = std::static_pointer_cast<const Item>(shared_[index].first);
  }
  size_t place_of(const void* shared);

  template <class Item>
  void one(Item& item) {
    if constexpr (requires { item.state(*this); }) {
      item.state(*this);
    } else if constexpr (std::is_same_v<Item, bool>) {
      within(item, 0, 1);
    } else if constexpr (std::is_same_v<Item, std::uint64_t>) {
      within(item, INT64_MIN, INT64_MAX);
    } else if constexpr (std::is_same_v<Item, std::int64_t>) {
      within(item, -kLargestLong, kLargestLong);
    } else if constexpr (std::is_same_v<Item, int>) {
      within(item, -kLargestInt, kLargestInt);
    } else if constexpr (std::is_floating_point_v<Item>) {
      double value = item;
      unbounded(value);
      require(std::abs(value) <= kLargestReal, "a number");
      if (loads_) item = static_cast<Item>(value);
    } else if constexpr (std::is_same_v<Item, Bytes>) {
      text(item);
    } else if constexpr (requires { item.coeffs(); }) {
      one(item.coeffs());
      require(std::isnormal(item.squaredNorm()), "a rotation");
    } else if constexpr (requires { item.has_value(); }) {
      const bool has = flag(item.has_value());
      if (loads_) item = has ? Item(blank<typename Item::value_type>()) : Item();
      if (has) one(*item);  // NOLINT(bugprone-unchecked-optional-access)
    } else if constexpr (requires { item.push_back(item[0]); }) {
      const size_t size = count(item.size());
      if (loads_) item.assign(size, blank<typename Item::value_type>());
      for (auto& each : item) one(each);
    } else {
      static_assert(requires { item.data(); }, "give it a `state`, or use `within` for an enumeration");
      one(std::span(item.data(), static_cast<size_t>(item.size())));
    }
  }

  // Eigen leaves its values unset.
  template <class Item>
  static Item blank() {
    if constexpr (requires { Item::Identity(); }) {
      return Item::Identity();
    } else {
      return Item{};
    }
  }

  Sizes sizes_;
  bool loads_ = false;
  std::vector<Value> values_;
  size_t next_ = 0;
  std::vector<std::pair<std::shared_ptr<const void>, std::type_index>> shared_;
  std::unordered_map<const void*, size_t> places_;  // in `shared_`, when saving
};

}  // namespace ardy

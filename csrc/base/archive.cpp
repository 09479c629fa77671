// A snapshot is "ARDY", a byte for the format, a flat MessagePack array of values, and a checksum of all
// that.
#include "base/archive.h"

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/fingerprint.h"

namespace ardy {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "snapshots are little-endian");

constexpr std::array<std::uint8_t, 4> kMagic{'A', 'R', 'D', 'Y'};
constexpr size_t kHeader = kMagic.size() + 1;

using Checksum = std::array<std::uint8_t, 8>;

Checksum checksum_of(std::span<const std::uint8_t> bytes) {
  return std::bit_cast<Checksum>(Fingerprint().add(bytes).value);
}

// Takes one flat array. The library's own reader would follow nested ones until the stack ran out.
class FlatReader final : public json::json_sax_t {
 public:
  explicit FlatReader(std::vector<Archive::Value>& values) : values_(values) {}

  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(static_cast<std::int64_t>(value)); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool binary(json::binary_t& value) override { return add(Bytes(std::move(value))); }
  bool start_array(size_t /*size*/) override { return !std::exchange(has_begun_, true); }
  bool end_array() override { return true; }

  bool null() override { return false; }
  bool boolean(bool /*value*/) override { return false; }
  bool string(std::string& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return false; }
  bool key(std::string& /*name*/) override { return false; }
  bool end_object() override { return false; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const json::exception& /*error*/) override {
    return false;
  }

 private:
  bool add(Archive::Value value) {
    values_.push_back(std::move(value));
    return has_begun_;
  }

  std::vector<Archive::Value>& values_;
  bool has_begun_ = false;
};

}  // namespace

Archive::Archive(Sizes sizes, std::span<const std::uint8_t> bytes) : sizes_(sizes), loads_(true) {
  if (bytes.size() < kHeader + sizeof(Checksum) || !std::ranges::equal(bytes.first(kMagic.size()), kMagic))
    fail("that is not a snapshot, or its start is damaged");
  if (const int format = bytes[kMagic.size()]; format != kFormat)
    fail("the snapshot is damaged or has format ", format, ", and this version of ardy-rt reads ", kFormat);
  const auto body = bytes.first(bytes.size() - sizeof(Checksum));
  if (!std::ranges::equal(bytes.last(sizeof(Checksum)), checksum_of(body)))
    fail("the snapshot is damaged or cut short: its checksum does not match");
  FlatReader reader(values_);
  require(json::sax_parse(body.begin() + kHeader, body.end(), &reader, json::input_format_t::msgpack),
          "its encoding");
}

Bytes Archive::bytes() const {
  json list = json::array();
  for (const Value& value : values_) {
    if (const auto* bytes = std::get_if<Bytes>(&value)) {
      list.push_back(json::binary(*bytes));
    } else if (const auto* real = std::get_if<double>(&value)) {
      list.push_back(*real);
    } else {
      list.push_back(std::get<std::int64_t>(value));
    }
  }
  Bytes bytes(kMagic.begin(), kMagic.end());
  bytes.push_back(kFormat);
  json::to_msgpack(list, bytes);
  for (const std::uint8_t byte : checksum_of(bytes)) bytes.push_back(byte);
  return bytes;
}

void Archive::refuse(const char* what) { fail("the snapshot is damaged: ", what, " is not valid"); }

template <class Kind>
const Kind& Archive::take() {
  require(next_ < values_.size() && std::holds_alternative<Kind>(values_[next_]), "its layout");
  return std::get<Kind>(values_[next_++]);
}

std::int64_t Archive::integer(std::int64_t value) {
  if (loads_) return take<std::int64_t>();
  values_.emplace_back(value);
  return value;
}

void Archive::unbounded(double& value) {
  if (loads_) {
    value = take<double>();
    require(std::isfinite(value), "a number");
  } else {
    values_.emplace_back(value);
  }
}

void Archive::text(Bytes& bytes) {
  if (loads_) {
    bytes = take<Bytes>();
  } else {
    values_.emplace_back(bytes);
  }
}

void Archive::packed(std::span<std::byte> values) {
  const std::span own(reinterpret_cast<std::uint8_t*>(values.data()), values.size());
  if (!loads_) {
    const bool is_zero = std::ranges::all_of(own, [](std::uint8_t byte) { return byte == 0; });
    values_.emplace_back(is_zero ? Bytes() : Bytes(own.begin(), own.end()));
    return;
  }
  const auto& stored = take<Bytes>();
  require(stored.empty() || stored.size() == own.size(), "an array's length");
  std::ranges::fill(own, 0);
  std::ranges::copy(stored, own.begin());
}

size_t Archive::place_of(const void* shared) {
  return places_.try_emplace(shared, shared_.size()).first->second;
}

}  // namespace ardy

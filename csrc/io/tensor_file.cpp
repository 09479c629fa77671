#include "io/tensor_file.h"

#include <Eigen/Core>
#include <bit>
#include <cstring>

#include "base/fingerprint.h"
#include "base/limits.h"
#include "io/json_file.h"

namespace ardy {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

std::string describe(const TensorShape& shape) { return nlohmann::json(shape).dump(); }

// A tensor's shape or its offsets.
std::vector<std::int64_t> read_counts(const std::string& source, const nlohmann::json& list) {
  const auto is_count = [](const nlohmann::json& value) {
    return is_integer_within(value, 0, std::numeric_limits<std::int64_t>::max());
  };
  if (!std::all_of(list.begin(), list.end(), is_count)) {
    fail(source, " is damaged: shapes and offsets must be whole numbers, and not negative");
  }
  return list.get<std::vector<std::int64_t>>();
}

// Infinities and NaNs are the values whose exponent bits are all set.
template <class Bits>
bool all_finite(const std::vector<std::byte>& bytes, Bits exponent) {
  unsigned found = 0;
  for (size_t at = 0; at < bytes.size(); at += sizeof(Bits)) {
    Bits bits = 0;
    std::memcpy(&bits, bytes.data() + at, sizeof(Bits));
    found |= static_cast<unsigned>((bits & exponent) == exponent);
  }
  return found == 0;
}

}  // namespace

TensorFile::TensorFile(InputFile file) : source_(file.name()), file_(std::move(file)) {
  std::uint64_t header_size = 0;
  const bool has_size = file_.read(0, &header_size, sizeof header_size) && header_size <= kLargestManifest;
  std::string header(has_size ? header_size : 0, ' ');
  if (!has_size || !file_.read(sizeof header_size, header.data(), header_size))
    fail(source_, " is truncated, or is not a safetensors file");
  data_start_ = sizeof header_size + header_size;
  reading_json(source_, [&] {
    const nlohmann::json tensors = nlohmann::json::parse(header);
    const std::uint64_t available = file_.size() - data_start_;
    std::uint64_t claimed = 0;
    for (const auto& [name, fields] : tensors.get_ref<const nlohmann::json::object_t&>()) {
      if (name == "__metadata__") {
        if (!fields.is_null()) fields.get_to(metadata_);
        continue;
      }
      Entry& entry = entries_[plain_name(source_, name)];
      fields.at("dtype").get_to(entry.type);
      entry.shape = read_counts(source_, fields.at("shape"));
      const auto offsets = read_counts(source_, fields.at("data_offsets"));
      if (offsets.size() != 2 || offsets[0] > offsets[1])
        fail(source_, " is damaged: tensor '", name, "' needs a start and an end");
      entry.begin = offsets[0];
      entry.end = offsets[1];
      if (entry.end > available) fail(source_, " is truncated: it ends before tensor '", name, "' does");
      // Otherwise a small file could fill any amount of memory.
      claimed += entry.end - entry.begin;
      if (claimed > available) fail(source_, " is damaged: its tensors overlap");
    }
  });
}

StoredTensor TensorFile::read(const std::string& name, const TensorShape& shape) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) fail(source_, " lacks the tensor '", name, "'");
  const Entry& entry = found->second;
  if (entry.shape != shape) {
    fail("tensor '", name, "' in ", source_, " has shape ", describe(entry.shape), ", not ", describe(shape));
  }
  if (entry.type != "F32" && entry.type != "F16")
    fail("tensor '", name, "' in ", source_, " is neither F32 nor F16");
  StoredTensor tensor{{}, entry.type == "F16"};
  std::uint64_t size = tensor.half ? 2 : 4;
  for (const std::int64_t side : shape) size *= side;
  if (entry.end - entry.begin != size) {
    fail(source_, " is damaged: the bytes of tensor '", name, "' do not match its shape");
  }
  tensor.bytes.resize(size);
  if (const std::scoped_lock lock(mutex_);
      !file_.read(data_start_ + entry.begin, tensor.bytes.data(), size)) {
    fail("cannot read tensor '", name, "' from ", source_);
  }
  if (!(tensor.half ? all_finite<std::uint16_t>(tensor.bytes, 0x7C00)
                    : all_finite<std::uint32_t>(tensor.bytes, 0x7F800000))) {
    fail(source_, " is damaged: tensor '", name, "' holds values that are not finite");
  }
  return tensor;
}

std::uint64_t TensorFile::fingerprint() {
  Fingerprint print;
  std::array<char, 64> sample{};
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    const std::uint64_t size = std::min<std::uint64_t>(sample.size(), entry.end - entry.begin);
    if (!file_.read(data_start_ + entry.begin + (entry.end - entry.begin - size) / 2, sample.data(), size))
      fail("cannot read tensor '", name, "' from ", source_);
    print.add(name).add(std::span(sample).first(size));
  }
  return print.value;
}

std::vector<float> StoredTensor::floats() const {
  const size_t count = bytes.size() / (half ? 2 : 4);
  const auto* halves = reinterpret_cast<const Eigen::half*>(bytes.data());
  const auto* wide = reinterpret_cast<const float*>(bytes.data());
  return half ? std::vector<float>(halves, halves + count) : std::vector<float>(wide, wide + count);
}

}  // namespace ardy

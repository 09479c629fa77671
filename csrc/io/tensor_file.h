#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "io/input_file.h"

namespace ardy {

using TensorShape = std::vector<std::int64_t>;

// Row-major fp32 or fp16 values.
struct StoredTensor {
  std::vector<std::byte> bytes;
  bool half = false;

  [[nodiscard]] std::vector<float> floats() const;
};

// A safetensors file. Tensors are read one at a time, so loading never holds the whole file. Threads may
// share it.
class TensorFile {
 public:
  explicit TensorFile(InputFile file);

  // Each throws, naming the tensor, if it is missing, has another shape or holds values that are not finite.
  StoredTensor read(const std::string& name, const TensorShape& shape);
  std::vector<float> read_floats(const std::string& name, const TensorShape& shape) {
    return read(name, shape).floats();
  }
  // Where in the file a tensor that `read` accepted starts.
  [[nodiscard]] std::uint64_t offset(const std::string& name) const {
    return data_start_ + entries_.at(name).begin;
  }
  // Of a few values from the middle of every tensor, which any training changes.
  std::uint64_t fingerprint();
  [[nodiscard]] const std::map<std::string, std::string>& metadata() const { return metadata_; }

 private:
  struct Entry {
    std::string type;
    TensorShape shape;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  std::string source_;
  std::mutex mutex_;
  InputFile file_;
  std::uint64_t data_start_ = 0;
  std::map<std::string, Entry> entries_;
  std::map<std::string, std::string> metadata_;
};

}  // namespace ardy

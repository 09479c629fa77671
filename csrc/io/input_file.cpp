#include "io/input_file.h"

#include <algorithm>

#include "base/utf8_path.h"
#include "io/inner_file.h"

namespace ardy {

InputFile::InputFile(const std::filesystem::path& path) : name_(utf8(path)) {
  std::error_code problem;
  size_ = std::filesystem::file_size(path, problem);
  if (problem) fail("cannot read ", name_, ": ", problem.message());
  stream_.open(path, std::ios::binary);
  if (!stream_) fail("cannot open ", name_);
}

InputFile::InputFile(std::string name, std::span<const char> bytes)
    : name_(std::move(name)), size_(bytes.size()), bytes_(bytes) {}

void InputFile::check_size(std::uint64_t limit) const {
  if (size_ > limit) fail(name_, " has ", size_, " bytes; the limit is ", limit);
}

bool InputFile::read(std::uint64_t offset, void* into, std::uint64_t count) {
  if (offset > size_ || count > size_ - offset) return false;
  if (stream_.is_open()) {
    return !stream_.seekg(static_cast<std::streamoff>(offset))
                .read(static_cast<char*>(into), static_cast<std::streamsize>(count))
                .fail();
  }
  std::ranges::copy(bytes_.subspan(offset, count), static_cast<char*>(into));
  return true;
}

bool InputFolder::has(const std::string& name) const {
  std::error_code ignored;
  return files_ ? files_->contains(name) : std::filesystem::exists(path_ / path_of(name), ignored);
}

InputFile InputFolder::open(const std::string& name) const {
  if (!files_) return inner_file(path_, path_of(name));
  if (!has(name)) fail("the files in memory lack ", name);
  return {name, files_->at(name)};
}

}  // namespace ardy

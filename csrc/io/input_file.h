// Files to read, which are either on disk or in a caller's memory, as a game's packed assets are.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <span>
#include <string>

namespace ardy {

class InputFile {
 public:
  // Throws if it cannot be opened.
  InputFile(const std::filesystem::path& path);  // NOLINT(google-explicit-constructor)
  // `bytes` must outlive this.
  InputFile(std::string name, std::span<const char> bytes);

  // For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  // Throws if it has more than `limit` bytes.
  void check_size(std::uint64_t limit) const;
  // False if the file has fewer than `count` bytes from `offset` on.
  [[nodiscard]] bool read(std::uint64_t offset, void* into, std::uint64_t count);

 private:
  std::string name_;
  std::uint64_t size_ = 0;
  std::ifstream stream_;
  std::span<const char> bytes_;  // if there is no stream
};

class InputFolder {
 public:
  using Files = std::map<std::string, std::span<const char>>;

  template <std::convertible_to<std::filesystem::path> Path>
  InputFolder(const Path& path) : path_(path) {}  // NOLINT(google-explicit-constructor)
  // The bytes must outlive this, and the files that it opens.
  explicit InputFolder(Files files) : path_("<memory>"), files_(std::move(files)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool has(const std::string& name) const;
  // Throws if the file is missing, and as `inner_file` does.
  [[nodiscard]] InputFile open(const std::string& name) const;

 private:
  std::filesystem::path path_;
  std::optional<Files> files_;
};

}  // namespace ardy

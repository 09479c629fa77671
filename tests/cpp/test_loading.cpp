#include <doctest/doctest.h>

#include <fstream>
#include <random>

#include "base/error.h"
#include "base/utf8_path.h"
#include "default_model.h"

namespace ardy {
namespace {

namespace fs = std::filesystem;

// Its folder's name fits no ANSI code page.
struct CopiedModel {
  CopiedModel() { fs::copy(path_of(ARDY_DEFAULT_MODEL), folder); }
  ~CopiedModel() { fs::remove_all(folder); }

  const std::string name = "ardy-\u6a21\u578b-\u0436-\U0001F3C3-" + std::to_string(std::random_device()());
  const fs::path folder = fs::temp_directory_path() / path_of(name);
};

TEST_CASE_FIXTURE(CopiedModel,
                  "a model loads from a folder of any name, and errors give that name in UTF-8") {
  CHECK(load_model(folder, {native_backend("cpu", 1)})->info().fps == default_model()->info().fps);
  fs::remove(folder / "weights.safetensors");
  CHECK_THROWS_WITH_AS(load_model(folder, {native_backend("cpu", 1)}), doctest::Contains(name.c_str()),
                       Error);
}

// Under the address sanitizer this shows that every half-built network is torn down cleanly.
TEST_CASE_FIXTURE(CopiedModel, "loading fails cleanly whichever tensor is missing") {
  std::fstream file(folder / "weights.safetensors", std::ios::binary | std::ios::in | std::ios::out);
  std::uint64_t size = 0;
  file.read(reinterpret_cast<char*>(&size), sizeof size);
  std::string header(size, ' ');
  file.read(header.data(), std::ssize(header));

  const std::string name_end = "\":{\"dtype\"";
  int tensors = 0;
  for (size_t at = header.find(name_end); at != std::string::npos;
       at = header.find(name_end, at + 1), ++tensors) {
    const auto last_letter = static_cast<std::streamoff>(sizeof size + at - 1);
    file.seekp(last_letter).put('#').flush();
    CHECK_THROWS_AS(load_model(folder, {native_backend("cpu", 2)}), Error);
    file.seekp(last_letter).put(header[at - 1]).flush();
  }
  CHECK(tensors > 100);
}

}  // namespace
}  // namespace ardy

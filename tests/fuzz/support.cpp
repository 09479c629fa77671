// Also a mutator that knows JSON and safetensors. Changing bytes alone would seldom get past their syntax.
#include "support.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

extern "C" size_t LLVMFuzzerMutate(std::uint8_t* data, size_t size, size_t room);

namespace {

using nlohmann::json;

// The small numbers pass most checks, and so reach the code behind them.
const json& odd_values() {
  static const json values =
      json::parse(R"([-1, 0, 1, 1, 2, 2, 3, 4, 5, 8, 16, 21, 64, 128, 240, 256, 500, 1000,
      65536, 2147483647, 2147483648, 9223372036854775807, 18446744073709551615, 0.5, 99.0, 1e-40, 3e38, -1e300,
      null, true, false, "", "a\nb", "F16", "F64", "causal", "released", "Hips", "Head", [], [0, 0, 0], {}])");
  return values;
}

// The member or element of a tree that `random` leads to, and what holds it.
std::pair<json*, json*> pick(json& root, std::minstd_rand& random) {
  json* parent = nullptr;
  json* node = &root;
  while (node->is_structured() && !node->empty() && (parent == nullptr || random() % 12 != 0)) {
    parent = std::exchange(node, &*std::next(node->begin(), static_cast<long>(random() % node->size())));
  }
  return {parent, node};
}

void mutate(json& root, std::minstd_rand& random) {
  const auto [parent, node] = pick(root, random);
  // A prompt bank keeps JSON inside a string.
  if (node->is_string()) {
    json inner = json::parse(node->get<std::string>(), nullptr, false);
    if (inner.is_object()) {
      mutate(inner, random);
      *node = inner.dump();
      return;
    }
  }
  const auto choice = random() % 8;
  if (choice == 0 && parent != nullptr) {
    parent->erase(std::find(parent->begin(), parent->end(), *node));
  } else if (choice <= 2 && parent != nullptr) {
    *node = json(*std::next(parent->begin(), static_cast<long>(random() % parent->size())));
  } else if (choice == 3 && node->is_number_unsigned()) {
    *node = node->get<std::uint64_t>() + random() % 5 - 2;
  } else {
    *node = odd_values()[random() % odd_values().size()];
  }
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(std::uint8_t* data, size_t size, size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 4 == 0 || size < 8) return LLVMFuzzerMutate(data, size, room);
  std::uint64_t length = 0;
  std::memcpy(&length, data, sizeof length);
  const bool has_header = length <= size - sizeof length;
  const std::uint8_t* first = has_header ? data + sizeof length : data;
  const std::uint8_t* last = has_header ? first + length : data + size;
  json root = json::parse(first, last, nullptr, false);
  if (root.is_discarded()) return LLVMFuzzerMutate(data, size, room);

  std::string rest(last, static_cast<const std::uint8_t*>(data + size));
  if (rest.size() > 4 && random() % 4 == 0) {
    // Finite, so it loads, but the networks overflow on it.
    const float huge = random() % 2 == 0 ? 3e38F : -1e20F;
    std::memcpy(&rest[random() % (rest.size() / 4) * 4], &huge, sizeof huge);
  } else {
    mutate(root, random);
  }
  std::string result = root.dump();
  length = result.size();
  if (has_header) result.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  result += rest;
  if (result.size() > room) return size;
  std::memcpy(data, result.data(), result.size());
  return result.size();
}

std::filesystem::path write_input(const std::uint8_t* data, size_t size) {
  const char* path = std::getenv("ARDY_FUZZ_FILE");
  std::ofstream file(path != nullptr ? path : "", std::ios::binary);
  if (!file.write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size)).flush()) {
    std::fputs("set ARDY_FUZZ_FILE to a file that may be overwritten\n", stderr);
    std::exit(EXIT_FAILURE);
  }
  return path;
}

void check_message(const char* message) {
  if (*message != '\0' && std::strchr(message, '\n') == nullptr) return;
  std::fprintf(stderr, "the message is not one line: %s\n", message);
  std::abort();
}

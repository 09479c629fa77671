#include "backends/cpu/kernels/dispatch.h"

#include <cstdlib>
#include <string>

#include "backends/cpu/kernels/portable.h"
#include "backends/cpu/kernels/simd.h"
#include "base/error.h"

namespace ardy::cpu {

const Kernels& portable_kernels() {
  static constexpr Kernels kPortable{
      "portable",           [](int /*rows*/) { return 1; }, portable::linear_block, portable::quantize,
      portable::int8_block, portable::layer_norm,           portable::attend,       portable::attend_head};
  return kPortable;
}

std::vector<const Kernels*> supported_kernels() {
  std::vector sets{avx512_kernels(), avx2_kernels(), neon_kernels(), &portable_kernels()};
  std::erase(sets, nullptr);
  return sets;
}

const Kernels& choose_kernels(std::string_view name) {
  std::string names;
  for (const Kernels* kernels : supported_kernels()) {
    if (name.empty() || name == kernels->name) return *kernels;
    names += (names.empty() ? "" : ", ") + std::string(kernels->name);
  }
  fail("ARDY_CPU_KERNELS is '", name, "', but this processor runs only: ", names);
}

const Kernels& active_kernels() {
  static const Kernels* const chosen = [] {
    const char* request = std::getenv("ARDY_CPU_KERNELS");
    return &choose_kernels(request ? request : "");
  }();
  return *chosen;
}

const char* instruction_set() { return active_kernels().name; }

void linear(ThreadPool& pool, const PackedLinear& layer, ConstRows x, Rows y, int rows, Epilogue epilogue,
            Int8Scratch& scratch) {
  linear(active_kernels(), pool, layer, x, y, rows, epilogue, scratch);
}

void layer_norm(ConstRows x, Rows y, int rows, std::span<const float> weight, std::span<const float> bias) {
  active_kernels().layer_norm(x, y, rows, weight, bias);
}

void attend(const float* query, std::span<const float* const> keys, int value_offset, int heads,
            int head_size, ConstRows bias, float* out, float* scratch) {
  active_kernels().attend(query, keys, value_offset, heads, head_size, bias, out, scratch);
}

void attend_head(const QueryGroup& group, const float* const* keys, int value_offset, int column,
                 int head_size, Rows out, float* scratch) {
  active_kernels().attend_head(group, keys, value_offset, column, head_size, out, scratch);
}

}  // namespace ardy::cpu

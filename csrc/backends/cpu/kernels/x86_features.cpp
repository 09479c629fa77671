// Asks the processor itself, since __builtin_cpu_supports is missing in MSVC and does not link in clang-cl.
#include "backends/cpu/kernels/x86_features.h"

#include "base/compiler.h"

#ifdef ARDY_X86_64
#include <immintrin.h>

#include <bit>
#include <cstdint>

#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif

namespace ardy::cpu {
namespace {

struct Leaf {
  unsigned eax, ebx, ecx, edx;
};

Leaf cpuid(int number) {
#ifdef _MSC_VER
  int registers[4];
  __cpuidex(registers, number, 0);
  return std::bit_cast<Leaf>(registers);
#else
  Leaf leaf{};
  __cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
  return leaf;
#endif
}

// The registers that the operating system keeps when it switches threads.
ARDY_TARGET("xsave") std::uint64_t saved_registers() { return _xgetbv(0); }

bool has(unsigned bits, unsigned bit) { return ((bits >> bit) & 1U) != 0; }

}  // namespace

X86Features x86_features() {
  constexpr unsigned kFma = 12, kOsXsave = 27, kAvx = 28, kF16c = 29;  // in ECX of leaf 1
  constexpr unsigned kAvx2 = 5, kAvx512F = 16, kAvx512Dq = 17;         // in EBX of leaf 7
  constexpr unsigned kAvx512Vnni = 11;                                 // in ECX of leaf 7
  constexpr std::uint64_t kYmm = 0x06, kZmm = 0xe0;

  const unsigned basic = cpuid(1).ecx;
  if (cpuid(0).eax < 7 || !has(basic, kOsXsave)) return {};
  const Leaf extended = cpuid(7);
  const std::uint64_t saved = saved_registers();
  const bool avx2 = (saved & kYmm) == kYmm && has(basic, kAvx) && has(basic, kFma) && has(basic, kF16c) &&
                    has(extended.ebx, kAvx2);
  return {.avx2 = avx2,
          .avx512 = avx2 && (saved & kZmm) == kZmm && has(extended.ebx, kAvx512F) &&
                    has(extended.ebx, kAvx512Dq) && has(extended.ecx, kAvx512Vnni)};
}

}  // namespace ardy::cpu
#endif

#pragma once

namespace ardy::cpu {

// Which sets both the processor and the operating system support. Only for x86-64.
struct X86Features {
  bool avx2;    // with FMA and F16C
  bool avx512;  // F, DQ and VNNI, and all of the above
};

X86Features x86_features();

}  // namespace ardy::cpu

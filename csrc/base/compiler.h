// What GCC, Clang and MSVC each spell in their own way. clang-cl counts as Clang.
#pragma once

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define ARDY_X86_64
#elif defined(__aarch64__)
#define ARDY_ARM64
#endif

#if defined(__GNUC__) || defined(__clang__)
#define ARDY_ALWAYS_INLINE __attribute__((always_inline)) inline
#define ARDY_NEVER_INLINE __attribute__((noinline)) inline
#define ARDY_TARGET(instructions) __attribute__((target(instructions)))
#define ARDY_PRAGMA(text) _Pragma(#text)
#define ARDY_UNROLL(times) ARDY_PRAGMA(GCC unroll times)
#else
#define ARDY_MSVC
#define ARDY_ALWAYS_INLINE __forceinline
#define ARDY_NEVER_INLINE __declspec(noinline) inline
#define ARDY_TARGET(instructions)  // Any function may use any intrinsic.
#define ARDY_UNROLL(times)
#endif

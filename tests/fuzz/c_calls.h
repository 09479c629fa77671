// For the targets that go through the C API.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "capi/include/ardy_rt.h"
#include "support.h"

inline bool succeeded(ardy_status status) {
  if (status == ARDY_OK) return true;
  if (status == ARDY_FAILURE) {
    std::fprintf(stderr, "an exception that names no cause: %s\n", ardy_last_error());
    std::abort();
  }
  check_message(ardy_last_error());
  return false;
}

template <class Struct>
Struct sized() {
  Struct zeroed{};
  zeroed.size = sizeof zeroed;
  return zeroed;
}

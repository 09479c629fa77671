// doctest needs this, and after <cmath> it is empty with Zig's headers for macOS.
#include <cfloat>

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

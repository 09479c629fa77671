#pragma once

#include <cstdint>
#include <filesystem>

// Overwrites the file that ARDY_FUZZ_FILE names, since the parsers take paths.
std::filesystem::path write_input(const std::uint8_t* data, size_t size);

// Aborts unless a refusal is one line.
void check_message(const char* message);

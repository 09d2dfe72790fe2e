#pragma once

// What all fuzz targets share. Each defines `fuzz::test`, and takes its settings from the input's first bytes.

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

namespace fuzz {

void test(std::string_view input);

inline unsigned take_byte(std::string_view& input) {
    if (input.empty()) return 0;
    auto const byte = static_cast<unsigned char>(input[0]);
    input.remove_prefix(1);
    return byte;
}

inline void require(bool holds, std::string_view claim, std::string_view details = {}) {
    if (holds) return;
    fmt::print(stderr, "It is not true that {}.\n{}\n", claim, details);
    std::abort();
}

inline void require_same(std::string_view one, std::string_view other, std::string_view claim) {
    if (one != other) require(false, claim, fmt::format("--- one:\n{}\n--- other:\n{}", one, other));
}

} // namespace fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one source file
extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size) {
    fuzz::test({reinterpret_cast<char const*>(data), size});
    return 0;
}

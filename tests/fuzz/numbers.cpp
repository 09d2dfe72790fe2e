// Numbers: the fast paths against the general code, and that against the C library.

#include "converting.hpp"

#include <cmath>

namespace fuzz {
namespace {

template <kind Kind>
void compare_kernels(converter const& to, std::string_view text) {
    std::string const padded = std::string(text) + std::string(padding, '7');
    cell portable;
    cell wide;
    bool const fits = to.fast_path().convert<Kind>(padded.data(), text.size(), portable);
    bool const fits_wide = detail::with_widest_bytes<256>([&]<class Bytes>(Bytes) __attribute__((always_inline)) {
        return to.fast_path().convert<Kind, Bytes>(padded.data(), text.size(), wide);
    });
    require(!fits || !fits_wide || portable.integer == wide.integer, "all instruction sets agree");
}

void compare_with_c(cell const& value, std::string const& plain, bool rounds) {
    if (value.type == kind::real) {
        double const wanted =
            value.size == 32 ? std::strtof(plain.c_str(), nullptr) : std::strtod(plain.c_str(), nullptr);
        return require(value.real == wanted, "a real is the nearest one", plain);
    }
    long double const wanted = std::strtold(plain.c_str(), nullptr) * std::pow(10.0L, value.size);
    long double const found = value.type == kind::natural
                                  ? static_cast<long double>(static_cast<std::uint64_t>(value.integer))
                                  : static_cast<long double>(value.integer);
    require(std::abs(found - wanted) <= std::abs(wanted) * 1e-14L + (rounds ? 0.5L : 1e-4000L),
            "an exact number has the value that was written", plain);
}

} // namespace

void test(std::string_view input) {
    unsigned const settings = take_byte(input);
    auto const scale = static_cast<int>(take_byte(input) % 19);
    char const mark = "\0.,\0"[settings % 4];
    bool const rounds = (settings & 4) != 0;
    std::string_view const evidence = input.substr(0, input.find('\n'));
    std::string_view const text = input.substr(input.find('\n') + 1);

    for (column const& type :
         {column{.type = kind::integer}, column{.type = kind::integer, .is_signed = false, .bits = 8},
          column{.type = kind::natural, .is_signed = false}, column{.type = kind::real},
          column{.type = kind::real, .bits = 32}, column{.type = kind::decimal, .scale = scale}}) {
        converter to(type, {.columns = {{.round = rounds}}, .decimal_mark = mark});
        if ((settings & 8) != 0) to.doubt_decimal_point();
        to.observe(evidence);
        if (to.fast_kind() == kind::integer) compare_kernels<kind::integer>(to, text);
        if (to.fast_kind() == kind::real) compare_kernels<kind::real>(to, text);
        if (to.fast_kind() == kind::decimal) compare_kernels<kind::decimal>(to, text);
        std::optional<cell> const value = checked(to, text);
        std::string plain;
        if (value && mark != 0 && detail::to_plain_number(detail::trimmed(text), mark, plain))
            compare_with_c(*value, plain, rounds);
    }
}

} // namespace fuzz

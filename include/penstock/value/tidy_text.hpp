#pragma once

#include <penstock/value/arena.hpp>
#include <penstock/value/buffer.hpp>
#include <penstock/value/simd.hpp>
#include <penstock/value/utf8.hpp>

#include <utf8proc.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace penstock::detail {

/// Brings text to one spelling: NFC, with single plain spaces between its words. One for each thread.
class text_tidier {
public:
    explicit text_tidier(bool fold_case) : fold_case_(fold_case) {}

    /// The result lasts as long as `memory`. None if `text` is not UTF-8.
    [[gnu::always_inline]] std::optional<std::string_view> operator()(std::string_view text, arena& memory) {
        text = memory.keep(text);
        if (is_tidy_ascii(text)) [[likely]]
            return text;
        return rewrite(text, memory);
    }

private:
    using code = utf8proc_int32_t;

    /// `text` is padded.
    bool is_tidy_ascii(std::string_view text) const {
        std::uint64_t after_space = 1;
        for (std::size_t at = 0; at < text.size(); at += 16) {
            byte_vector const bytes = load_vector(text.data() + at);
            std::uint64_t const spaces = to_bits(bytes == repeated(' '));
            std::uint64_t wrong = to_bits(bytes < repeated(' ')) | (spaces & (spaces << 1 | after_space));
            if (fold_case_) wrong |= to_bits((bytes > repeated('A' - 1)) & (bytes < repeated('Z' + 1)));
            if ((wrong & low_bits(text.size() - at)) != 0) return false;
            after_space = spaces >> 15;
        }
        return !text.ends_with(' ');
    }

    [[gnu::noinline]] std::optional<std::string_view> rewrite(std::string_view text, arena& memory) {
        codes_.clear();
        bool owes_space = false;
        bool is_ascii = true;
        for (std::size_t at = 0; at < text.size();) {
            auto const c = static_cast<code>(next_character(text, at));
            if (c == static_cast<code>(not_a_character)) return std::nullopt;
            if (is_white_space(c)) {
                owes_space = !codes_.empty();
            } else if (!is_invisible(c)) {
                if (std::exchange(owes_space, false)) codes_.push_back(' ');
                codes_.push_back(fold_case_ && c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
                is_ascii = is_ascii && c < 0x80;
            }
        }
        if (!is_ascii) normalise();
        std::size_t size = 0;
        for (code const c : codes_) size += c < 0x80 ? 1 : 4;
        char* const begin = memory.allocate(size);
        char* end = begin;
        for (code const c : codes_) end = put_character(end, static_cast<char32_t>(c));
        return std::string_view(begin, end);
    }

    void normalise() {
        decompose(UTF8PROC_DECOMPOSE);
        // Unicode's caseless match folds only once the marks are in order, since one of them folds to a letter.
        if (fold_case_) decompose(UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD);
        codes_.resize(static_cast<std::size_t>(
            ::utf8proc_normalize_utf32(codes_.data(), static_cast<utf8proc_ssize_t>(codes_.size()),
                                       static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE))));
    }

    /// Like `utf8proc_decompose`, which takes quadratic time to order a long run of marks.
    void decompose(int options) {
        constexpr std::size_t longest = 32; // No character becomes more than 18.
        spare_.clear();
        for (code const c : codes_) {
            code* const end = spare_.room(longest);
            int unused = 0;
            spare_.end_at(end +
                          ::utf8proc_decompose_char(c, end, longest, static_cast<utf8proc_option_t>(options), &unused));
        }
        codes_.swap(spare_);
        for (code* marks = codes_.begin(); marks != codes_.end();) {
            code* const end = std::find_if(marks + 1, codes_.end(), [](code c) { return rank(c) == 0; });
            if (!std::ranges::is_sorted(marks, end, {}, rank)) put_in_order({marks, end});
            marks = end;
        }
    }

    static int rank(code c) { return c < 0x300 ? 0 : ::utf8proc_get_property(c)->combining_class; }

    /// Marks of one rank keep their order.
    static void put_in_order(std::span<code> marks) {
        std::multimap<int, code> ranked;
        for (code const c : marks) ranked.emplace(rank(c), c);
        std::ranges::transform(ranked, marks.begin(), [](auto const& each) { return each.second; });
    }

    static bool is_white_space(code c) {
        if (c <= 0x85) return c == ' ' || (c >= '\t' && c <= '\r') || c == 0x85;
        return c == 0x2028 || c == 0x2029 || ::utf8proc_category(c) == UTF8PROC_CATEGORY_ZS;
    }

    /// The soft hyphen, spaces without width and marks of direction. Joiners stay: they are part of a spelling.
    static bool is_invisible(code c) {
        return c >= 0xAD && (c == 0xAD || c == 0x200B || c == 0x200E || c == 0x200F || (c >= 0x202A && c <= 0x202E) ||
                             c == 0x2060 || (c >= 0x2066 && c <= 0x2069) || c == 0xFEFF);
    }

    bool fold_case_;
    buffer<code> codes_;
    buffer<code> spare_;
};

} // namespace penstock::detail

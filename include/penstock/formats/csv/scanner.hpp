#pragma once

#include <penstock/formats/csv/options.hpp>
#include <penstock/io/line_cutter.hpp>
#include <penstock/value/buffer.hpp>
#include <penstock/value/wide_bytes.hpp>

#include <bit>
#include <cstdint>
#include <string_view>

// Finds where CSV fields end, 64 bytes at a time. It does no I/O and raises no errors.
namespace penstock::detail {

/// The structure of text that starts at a record boundary.
struct csv_index {
    /// The position of each delimiter and line end outside quotes, after one for "before the text". Of a CRLF
    /// it is the LF. So field k lies between `ends[k]` and `ends[k + 1]`.
    buffer<std::uint32_t> ends;
    /// Positions in quoted fields that have bytes outside their quotes.
    buffer<std::uint32_t> oddities;
    buffer<std::uint32_t> doubled; ///< The fields that have doubled quotes, each as its k.
    std::size_t records = 0;       ///< Whole ones, comments included.
    std::size_t lines = 0;         ///< Line ends, quoted ones included.
    bool has_stray_quotes = false; ///< Inside fields that are not quoted.
    bool open_quote = false;       ///< The text ends inside quotes.

    void clear() {
        ends.clear();
        oddities.clear();
        doubled.clear();
        records = lines = 0;
        has_stray_quotes = open_quote = false;
    }
};

class csv_scanner {
public:
    /// `text` is whole lines, followed by `padding` zeros.
    static void scan(std::string_view text, csv_dialect const& dialect, csv_index& index) {
        with_widest_bytes([&]<class Bytes>(Bytes)
                              __attribute__((always_inline)) { csv_scanner(text, dialect, index).run<Bytes>(); });
    }

private:
    csv_scanner(std::string_view text, csv_dialect const& dialect, csv_index& index)
        : text_(text), dialect_(dialect), index_(index) {}

    template <class Bytes>
    [[gnu::always_inline]] void run() {
        index_.clear();
        std::uint32_t* out = index_.ends.room(text_.size() + 80);
        *out++ = UINT32_MAX;
        std::size_t records = 0;
        std::size_t lines = 0;
        // Of the byte before the 64: all ones if it is inside quotes; 1 if a quote may open after it, if it
        // closed one, or if it ended a record.
        std::uint64_t was_inside = 0;
        std::uint64_t may_open = 1;
        std::uint64_t was_closing = 0;
        std::uint64_t ended_record = 1;
        for (std::size_t at = 0; at < text_.size(); at += 64) {
            char const* const bytes = text_.data() + at;
            std::uint64_t const delimiters = Bytes::equal(bytes, dialect_.delimiter);
            std::uint64_t quotes = Bytes::equal(bytes, dialect_.quote);
            std::uint64_t line_ends = Bytes::equal(bytes, '\n');
            std::uint64_t const returns = Bytes::equal(bytes, '\r');
            if (returns != 0) line_ends |= returns & ~(line_ends >> 1 | std::uint64_t{bytes[64] == '\n'} << 63);
            std::uint64_t const separators = delimiters | line_ends;
            std::uint64_t inside = Bytes::parity(quotes) ^ was_inside;
            std::uint64_t odd = 0;
            // A quote that does not start a field is text. Taking it out changes what later quotes are.
            while (std::uint64_t const strays = quotes & inside & ~((separators | quotes) << 1 | may_open) & ~odd)
                [[unlikely]] {
                index_.has_stray_quotes = true;
                std::uint64_t const first = strays & (0 - strays);
                if (follows_only_blanks(at + static_cast<std::size_t>(std::countr_zero(first)))) odd |= first;
                else inside = Bytes::parity(quotes ^= first) ^ was_inside;
            }
            std::uint64_t const closing = quotes & ~inside;
            std::uint64_t const after_closing = closing << 1 | was_closing;
            std::uint64_t doubled = after_closing & quotes;
            odd |= after_closing & ~(separators | returns | quotes);
            std::uint64_t ends = separators & ~inside;
            std::uint64_t comment = 0;
            if (dialect_.comment != csv_dialect::none) [[unlikely]] {
                comment = Bytes::equal(bytes, dialect_.comment) & ((ends & line_ends) << 1 | ended_record);
                std::uint64_t const before = (comment - 1) & ~comment;
                ends &= before;
                line_ends &= before;
                odd &= before;
                doubled &= before;
                ended_record = (ends & line_ends) >> 63;
            }
            records += static_cast<std::size_t>(std::popcount(ends & line_ends));
            lines += static_cast<std::size_t>(std::popcount(line_ends));
            if (doubled != 0) [[unlikely]]
                note_doubled(doubled, ends, out);
            out = Bytes::put_positions(out, ends, static_cast<std::uint32_t>(at));
            if (odd != 0) [[unlikely]]
                index_.oddities.end_at(
                    Bytes::put_positions(index_.oddities.room(80), odd, static_cast<std::uint32_t>(at)));
            was_inside = 0 - (inside >> 63);
            may_open = (separators | quotes) >> 63;
            was_closing = closing >> 63;
            if (comment != 0) [[unlikely]] {
                std::size_t const end = comment_end(at + static_cast<std::size_t>(std::countr_zero(comment)));
                *out++ = static_cast<std::uint32_t>(end);
                ++records;
                ++lines;
                was_inside = was_closing = 0;
                may_open = ended_record = 1;
                at = end + 1 - 64;
            }
        }
        index_.ends.end_at(out);
        index_.records = records;
        index_.lines = lines;
        index_.open_quote = was_inside != 0;
    }

    /// `ends` have yet to be written at `out`.
    [[gnu::always_inline]] void note_doubled(std::uint64_t doubled, std::uint64_t ends, std::uint32_t const* out) {
        do {
            std::uint64_t const before = (doubled - 1) & ~doubled;
            auto const field = static_cast<std::uint32_t>(out - index_.ends.data() - 1 + std::popcount(ends & before));
            if (index_.doubled.empty() || index_.doubled.back() != field) index_.doubled.push_back(field);
            std::uint64_t const later = ends & ~before;
            doubled &= later | (0 - later);
        } while (doubled != 0);
    }

    bool follows_only_blanks(std::size_t at) const {
        if (!dialect_.trim) return false;
        while (at > 0 && text_[at - 1] != dialect_.delimiter && is_blank(text_[at - 1])) --at;
        return at == 0 || text_[at - 1] == dialect_.delimiter || text_[at - 1] == '\n' || text_[at - 1] == '\r';
    }

    std::size_t comment_end(std::size_t from) const {
        std::size_t const end = text_.find_first_of("\n\r", from);
        return text_.substr(end, 2) == "\r\n" ? end + 1 : end;
    }

    std::string_view text_;
    csv_dialect dialect_;
    csv_index& index_;
};

} // namespace penstock::detail

#pragma once

#include <penstock/formats/csv/decoder.hpp>

#include <cstdint>
#include <cstring>
#include <string_view>

// Rows that go from CSV to CSV unchanged can often be copied, not formatted again. The output is the same either
// way, so a record is copied only if each of its fields is spelt exactly as the writer would spell it.
namespace penstock::detail {

class csv_verbatim {
public:
    /// The block whose records these rows are, with the same columns and dialect; or null.
    static csv_block* source_of(morsel const& piece, csv_dialect const& dialect) {
        auto* const block = piece.rows.is_as_read ? dynamic_cast<csv_block*>(piece.origin) : nullptr;
        if (block == nullptr || block->index.has_stray_quotes) return nullptr;
        csv_layout const& layout = *block->layout;
        if (layout.dialect != dialect || dialect.comment != csv_dialect::none || layout.width != piece.rows.width)
            return nullptr;
        for (std::size_t i = 0; i < layout.width; ++i)
            if (layout.positions[i] != i || layout.columns[i].fast_path().mark != '.') return nullptr;
        return block;
    }

    /// Adds to `block.respelt` the records that the fast paths took, but that would be written otherwise.
    static void mark_respelt(csv_block& block) {
        csv_dialect const dialect = block.layout->dialect;
        std::size_t const width = block.layout->width;
        for (std::size_t i = 0; i < width; ++i) {
            column const& type = block.layout->columns[i].type();
            auto const scale = static_cast<std::size_t>(type.scale);
            switch (type.type) {
            case kind::integer: mark_unless(block, i, has_no_spare_zero); break;
            case kind::real: mark_unless(block, i, is_shortest); break;
            case kind::decimal:
                mark_unless(block, i, [scale](std::string_view text) {
                    return text.size() > scale + 1 && text[text.size() - scale - 1] == '.' && scale > 0 &&
                           has_no_spare_zero(text);
                });
                break;
            case kind::timestamp: mark_unless(block, i, [](std::string_view text) { return text[10] == ' '; }); break;
            case kind::instant: mark_unless(block, i, [](std::string_view text) { return text[10] == 'T'; }); break;
            default:
                mark_unless(block, i, [dialect](std::string_view text) {
                    std::uint32_t const delimiters = to_bits(load_vector(&text[0]) == repeated(dialect.delimiter)) |
                                                     to_bits(load_vector(&text[0] + 16) == repeated(dialect.delimiter))
                                                         << 16;
                    return std::max<std::uint64_t>(delimiters & low_bits(text.size()),
                                                   text[0] != dialect.quote ? 1 : 0) != 0;
                });
            }
        }
    }

private:
    /// Not "007", and to be brief no negative number above -1.
    static constexpr auto has_no_spare_zero = [](std::string_view text) {
        return text[0] == '-' ? (&text[0])[1] != '0' : text[0] != '0' || text.size() == 1 || (&text[0])[1] == '.';
    };

    /// One to four decimals, of which the last is no zero unless it is alone; and too short for an exponent.
    static constexpr auto is_shortest = [](std::string_view text) {
        std::size_t const point = std::countr_zero(to_bits(load_vector(&text[0]) == repeated('.')) | 1U << 16);
        std::size_t const decimals = text.size() - point - 1;
        return point <= 11 && decimals - 1 < 4 &&
               std::min<std::size_t>(decimals - 1, text.back() == '0' ? 1 : 0) == 0 && has_no_spare_zero(text);
    };

    /// `is_as_written` gets each field of column `i` that is not empty, in a record that is not yet marked.
    template <class Test>
    static void mark_unless(csv_block& block, std::size_t i, Test is_as_written) {
        char const* const bytes = block.lines.text().data();
        std::uint32_t const* const ends = block.index.ends.data() + i;
        bool const empty_is_null = block.layout->columns[i].type().nullable;
        bool* respelt = block.respelt.data();
        for (csv_record const record : std::span(block.records.begin(), block.records.end())) {
            if (!*respelt) {
                std::uint32_t const begin = ends[record.first] + 1;
                std::string_view const text(bytes + begin, ends[record.first + 1] - begin);
                bool const same = text.empty() ? empty_is_null : text.back() != '\r' && is_as_written(text);
                if (!same || bytes[begin + text.size()] == '\r') [[unlikely]]
                    *respelt = true;
            }
            ++respelt;
        }
    }
};

} // namespace penstock::detail

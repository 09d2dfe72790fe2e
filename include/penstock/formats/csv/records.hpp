#pragma once

#include <penstock/formats/csv/quoting.hpp>
#include <penstock/formats/csv/scanner.hpp>
#include <penstock/value/arena.hpp>
#include <penstock/value/ascii.hpp>
#include <penstock/value/line_count.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Records and fields of scanned CSV text, in their general form.
namespace penstock::detail {

/// A record's place in `csv_index::ends`.
struct csv_record {
    std::uint32_t first;
    std::uint32_t count; ///< Of fields.
};

struct csv_field {
    std::string_view text;
    bool quoted = false;
    bool malformed = false; ///< Something follows its closing quote.
};

class csv_text {
public:
    csv_text(std::string_view text, csv_index const& index, csv_dialect const& dialect)
        : text_(text), index_(index), ends_(index.ends.data()), dialect_(dialect) {}

    std::size_t begin_of(csv_record record) const { return static_cast<std::uint32_t>(ends_[record.first] + 1); }
    std::size_t end_of(csv_record record) const { return ends_[record.first + record.count] + 1; }
    /// With its line end.
    std::string_view bytes_of(csv_record record) const {
        return text_.substr(begin_of(record), end_of(record) - begin_of(record));
    }
    bool is_comment(csv_record record) const { return text_[begin_of(record)] == dialect_.comment; }

    /// Whether its first two bytes are enough to show that a record is neither blank nor a comment.
    bool starts_with_content(csv_record record) const {
        char const* const first = text_.data() + begin_of(record);
        char const c = first[*first == dialect_.quote ? 1 : 0];
        return static_cast<unsigned char>(c) > ' ' && c != dialect_.delimiter && c != dialect_.quote &&
               c != dialect_.comment;
    }

    /// The size of the whole records, which is all of the text unless it ends inside quotes.
    std::size_t whole_size() const {
        std::size_t last = index_.ends.size() - 1;
        while (last > 0 && text_[ends_[last]] == dialect_.delimiter) --last;
        return static_cast<std::uint32_t>(ends_[last] + 1);
    }

    /// Calls `visit(record)` for each whole record while it returns true. It is quickest if all have `width` fields.
    template <class Visit>
    [[gnu::always_inline]] void for_each(std::uint32_t width, Visit visit) const {
        std::uint32_t const* const ends = index_.ends.data();
        auto const count = static_cast<std::uint32_t>(index_.ends.size() - 1);
        char const* const bytes = text_.data();
        char const delimiter = dialect_.delimiter;
        // There are only so many line ends. If one stands at every `width`, none stands anywhere else.
        bool regular = width > 0 && count / width >= index_.records;
        for (std::size_t i = 1; regular && i <= index_.records; ++i) regular = bytes[ends[i * width]] != delimiter;
        std::uint32_t first = 0;
        for (std::size_t i = 0; i < index_.records; ++i) {
            std::uint32_t last = first + (regular ? width : 1);
            while (!regular && bytes[ends[last]] == delimiter) ++last;
            if (!visit(csv_record{first, last - first})) return;
            first = last;
        }
    }

    /// Whether a record has nothing but delimiters and blanks; with `or_quotes`, and empty quotes.
    bool is_blank(csv_record record, bool or_quotes) const {
        char const* const begin = text_.data() + begin_of(record);
        char const* const end = text_.data() + end_of(record);
        for (char const* at = begin; at != end; ++at) {
            if (*at == dialect_.delimiter || *at == '\n' || *at == '\r' || (dialect_.trim && detail::is_blank(*at)))
                continue;
            if (!or_quotes || at[0] != dialect_.quote || at[1] != dialect_.quote || at[2] == dialect_.quote)
                return false;
            ++at;
        }
        return true;
    }

    /// Field `i` without its quotes. Its text is padded, and lies in the input or in `memory`.
    csv_field field(csv_record record, std::size_t i, arena& memory) const {
        std::size_t const begin = static_cast<std::uint32_t>(ends_[record.first + i] + 1);
        std::string_view raw = text_.substr(begin, ends_[record.first + i + 1] - begin);
        if (raw.ends_with('\r')) raw.remove_suffix(1);
        if (dialect_.trim) raw = trimmed(raw);
        if (!raw.starts_with(dialect_.quote)) return {raw};
        if (raw.size() == 1 || !raw.ends_with(dialect_.quote)) return {raw, true, true};
        std::string_view const inner = raw.substr(1, raw.size() - 2);
        if (!has_any(inner, dialect_.quote)) return {inner, true};
        char* const text = memory.allocate(inner.size() + padding);
        char* const end = halve_quotes(text, inner, dialect_.quote);
        return end != nullptr ? csv_field{{text, end}, true} : csv_field{raw, true, true};
    }

    std::vector<std::string> fields(csv_record record) const {
        arena memory;
        std::vector<std::string> all;
        all.reserve(record.count);
        for (std::size_t i = 0; i < record.count; ++i) all.emplace_back(field(record, i, memory).text);
        return all;
    }

private:
    std::string_view text_;
    csv_index const& index_;
    std::uint32_t const* ends_;
    csv_dialect dialect_;
};

} // namespace penstock::detail

#pragma once

#include <penstock/formats/arrow/scalars.hpp>
#include <penstock/formats/arrow/types.hpp>
#include <penstock/value/buffer.hpp>
#include <penstock/value/converter.hpp>
#include <penstock/value/utf8_check.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Collects the cells of one column, and makes an Arrow array of the type that `export_arrow_type` names.
class arrow_builder {
public:
    /// `type` must outlive it.
    explicit arrow_builder(column const& type) : type_(&type) {
        for (column const& child : type.children) children_.emplace_back(child);
        clear();
    }

    std::size_t size() const { return valid_.size(); }

    std::size_t bytes() const {
        std::size_t total = valid_.size() + values_.size() + offsets_.size() * sizeof(std::int32_t);
        for (arrow_builder const& child : children_) total += child.bytes();
        return total;
    }

    void clear() {
        valid_.clear();
        values_.clear();
        offsets_.clear();
        offsets_.push_back(0);
        for (arrow_builder& child : children_) child.clear();
    }

    /// Adds `count` cells that lie `stride` apart. Throws if one cannot be written.
    void add(cell const* cells, std::size_t stride, std::size_t count) {
        column_of const in{cells, stride, count, valid_.extend(count)};
        std::memset(in.valid, 1, count);
        switch (type_->type) {
        case kind::boolean: return add_values<std::uint8_t>(in);
        case kind::integer:
            if (type_->bits == 8) return add_values<std::uint8_t>(in);
            if (type_->bits == 16) return add_values<std::uint16_t>(in);
            return type_->bits == 32 ? add_values<std::uint32_t>(in) : add_values<std::int64_t>(in);
        case kind::real: return type_->bits == 32 ? add_values<float>(in) : add_values<double>(in);
        case kind::decimal: return add_values<int128>(in);
        case kind::date: return add_values<std::int32_t>(in);
        case kind::natural:
        case kind::timestamp:
        case kind::instant: return add_values<std::int64_t>(in);
        case kind::list: return add_lists(in);
        case kind::record: return add_records(in);
        default: return add_text(in);
        }
    }

    /// For a column of records: adds those whose fields lie one after the other.
    void add_rows(cell const* cells, std::size_t count) {
        std::fill_n(valid_.extend(count), count, 1);
        for (std::size_t i = 0; i < children_.size(); ++i) children_[i].add(cells + i, children_.size(), count);
    }

    /// Adds what a builder of the same column holds.
    void append(arrow_builder const& more) {
        std::int32_t const base = offsets_.back();
        checked_offset(static_cast<std::size_t>(base) + static_cast<std::size_t>(more.offsets_.back()));
        std::transform(more.offsets_.begin() + 1, more.offsets_.end(), offsets_.extend(more.offsets_.size() - 1),
                       [base](std::int32_t offset) { return base + offset; });
        valid_.append(more.valid_.text());
        values_.append(more.values_.text());
        for (std::size_t i = 0; i < children_.size(); ++i) children_[i].append(more.children_[i]);
    }

    /// Gives its contents away, and starts again.
    arrow_array take() {
        struct storage {
            std::vector<std::uint8_t> valid, bits;
            buffer<char> values;
            buffer<std::int32_t> offsets;
            std::array<void const*, 3> buffers{};
        };
        auto const kept = std::make_shared<storage>();
        ArrowArray head{};
        head.length = std::ssize(valid_);
        head.null_count = count_zeros(valid_);
        head.buffers = kept->buffers.data();
        // Some consumers take a null pointer for a missing buffer, even if it would be empty.
        auto const add_buffer = [&](auto const& values) {
            head.buffers[head.n_buffers++] = values.empty() ? static_cast<void const*>(no_text) : values.data();
        };
        if (head.null_count > 0) add_buffer(kept->valid = packed(valid_));
        else head.n_buffers = 1;
        if (has_offsets()) add_buffer(kept->offsets = hand_over(offsets_));
        if (type_->type == kind::boolean) add_buffer(kept->bits = packed(values_));
        else if (type_->type != kind::list && type_->type != kind::record)
            add_buffer(kept->values = hand_over(values_));
        std::vector<arrow_array> children;
        children.reserve(children_.size());
        for (arrow_builder& child : children_) children.push_back(child.take());
        clear();
        return assemble_arrow(head, kept, std::move(children));
    }

private:
    struct column_of {
        cell const* cells;
        std::size_t stride;
        std::size_t count;
        char* valid; ///< All 1 at first.

        cell const& operator[](std::size_t row) const { return cells[row * stride]; }
    };

    bool has_offsets() const {
        return type_->type != kind::record && (type_->type < kind::boolean || type_->type > kind::instant);
    }

    /// The next batch will be about as large, and so is not copied as it grows.
    template <class T>
    static buffer<T> hand_over(buffer<T>& values) {
        buffer<T> full = std::exchange(values, {});
        values.room(full.size() + full.size() / 16);
        return full;
    }

    /// Eight flags from `at`, with zeros after the last.
    static std::uint64_t eight_flags(buffer<char> const& flags, std::size_t at) {
        auto const word = load_at<std::uint64_t>(flags.data() + at, 0);
        return flags.size() - at >= 8 ? word : word & ((std::uint64_t{1} << 8 * (flags.size() - at)) - 1);
    }

    static std::int64_t count_zeros(buffer<char> const& flags) {
        std::uint64_t ones = 0;
        for (std::size_t at = 0; at < flags.size(); at += 8) ones += eight_flags(flags, at) * 0x0101010101010101 >> 56;
        return static_cast<std::int64_t>(flags.size() - ones);
    }

    static std::vector<std::uint8_t> packed(buffer<char> const& flags) {
        std::vector<std::uint8_t> bits((flags.size() + 7) / 8);
        for (std::size_t i = 0; i < bits.size(); ++i)
            bits[i] = static_cast<std::uint8_t>(eight_flags(flags, 8 * i) * 0x0102040810204080 >> 56);
        return bits;
    }

    static std::int32_t checked_offset(std::size_t offset) {
        if (offset > INT32_MAX) fail(cause::data, "it is larger than Arrow's limit of 2 GiB");
        return static_cast<std::int32_t>(offset);
    }

    /// A cell that is not of its column's kind, as a source of the user's may give.
    [[gnu::noinline]] cell converted(cell const& value) {
        cell made;
        std::string why;
        spare_.clear();
        if (converter(*type_).from_cell(value, made, spare_, why) != verdict::good) fail(cause::data, "{}", why);
        return made;
    }

    template <class T>
    void add_values(column_of in) {
        char* const out = values_.extend(in.count * sizeof(T));
        kind const type = type_->type;
        auto const scale = static_cast<std::uint32_t>(type_->scale);
        auto const stored = [](cell const& value) {
            if constexpr (std::is_floating_point_v<T>) return static_cast<T>(value.real);
            else return static_cast<T>(value.integer);
        };
        for (std::size_t row = 0; row < in.count; ++row) {
            cell const& value = in[row];
            T made{};
            if (value.type == type && (!std::is_same_v<T, int128> || value.size == scale)) [[likely]]
                made = stored(value);
            else if (cell const fitted = value.is_null() ? value : converted(value); fitted.is_null())
                in.valid[row] = 0;
            else made = stored(fitted);
            std::memcpy(out + row * sizeof(T), &made, sizeof(T));
        }
    }

    void add_text(column_of in) {
        std::size_t const start = values_.size();
        bool const is_bytes = type_->type == kind::bytes;
        std::int32_t* const ends = offsets_.extend(in.count);
        bool splits_character = false;
        for (std::size_t row = 0; row < in.count; ++row) {
            cell const& value = in[row];
            if (value.type == kind::text || (value.type == kind::bytes && is_bytes)) [[likely]] {
                splits_character |= value.size > 0 && continues_character(value.characters[0]);
                values_.end_at(copy_padded(values_.room(value.size), value.characters, value.size));
            } else if (value.is_null()) {
                in.valid[row] = 0;
            } else {
                append_text(values_, value, *type_);
            }
            ends[row] = checked_offset(values_.size());
        }
        if (!is_bytes && (splits_character || find_invalid_utf8(values_.text().substr(start)) != nowhere))
            fail(cause::data, "the text is not UTF-8; binary data belongs in ps::bytes");
    }

    void add_lists(column_of in) {
        for (std::size_t row = 0; row < in.count; ++row) {
            cell const value = in[row].is_null() || in[row].has_items() ? in[row] : converted(in[row]);
            if (value.is_null()) in.valid[row] = 0;
            else children_[0].add(value.items, 1, value.size);
            offsets_.push_back(checked_offset(children_[0].size()));
        }
    }

    void add_records(column_of in) {
        for (std::size_t row = 0; row < in.count; ++row) {
            cell const value = in[row].is_null() || in[row].has_items() ? in[row] : converted(in[row]);
            if (value.is_null()) in.valid[row] = 0;
            for (std::size_t i = 0; i < children_.size(); ++i) {
                if (value.is_null()) children_[i].add_filler();
                else children_[i].add(value.items + i, 1, 1);
            }
        }
    }

    /// A field of a null record has a slot too, and that may be null only if the field may.
    void add_filler() {
        if (type_->type == kind::record)
            for (arrow_builder& child : children_) child.add_filler();
        cell const null{};
        if (type_->type == kind::record) valid_.push_back(0);
        else add(&null, 1, 1);
        valid_.back() = type_->nullable ? 0 : 1;
    }

    column const* type_;
    buffer<char> valid_; ///< One byte for each row, so that builders can be joined at any row.
    buffer<char> values_;
    buffer<std::int32_t> offsets_;
    std::vector<arrow_builder> children_;
    arena spare_;
};

} // namespace penstock::detail

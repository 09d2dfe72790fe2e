#pragma once

#include <penstock/schema/codec.hpp>
#include <penstock/schema/row.hpp>
#include <penstock/value/conversion.hpp>
#include <penstock/value/order.hpp>
#include <penstock/value/packing.hpp>
#include <penstock/value/text_of.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace penstock {

/// The labels of a group of run-time columns, which owned rows share with the run that made them.
struct column_labels : schema, std::enable_shared_from_this<column_labels> {
    explicit column_labels(schema columns = {}) : schema(std::move(columns)) {}
};

/// A borrowed cell of any type, from a group of run-time columns.
class any_cell {
public:
    any_cell(cell const& value, column const& type) : value_(value), type_(&type) {}

    std::string const& label() const { return type_->name; }
    kind type() const { return value_.type; }
    bool is_null() const { return value_.is_null(); }
    /// As a text format would write it; empty for null.
    std::string text() const { return detail::text_of(value_, *type_); }
    cell const& raw() const { return value_; }
    column const& raw_column() const { return *type_; }

private:
    cell value_;
    column const* type_;
};

/// The cell as a `T`, converted as a source would. Throws if it does not fit.
template <class T>
    requires detail::codec<T>::is_cell
T get(any_cell const& value) {
    arena memory;
    cell converted;
    std::string why;
    auto const convert = detail::conversion_to(detail::codec<T>::describe(), {});
    if (convert(value.raw(), value.raw_column(), converted, memory, why) != verdict::good)
        detail::fail(cause::data, "column {}: {}", detail::excerpt(value.label()), why);
    return detail::codec<T>::own(detail::codec<T>::load(converted));
}

/// A borrowed group of cells whose labels are known only at run time.
class columns_view {
public:
    columns_view() = default;
    explicit columns_view(cell_group group) : group_(group) {}

    std::size_t size() const { return group_.labels != nullptr ? group_.labels->size() : 0; }
    any_cell operator[](std::size_t at) const { return {group_.cells[at], (*group_.labels)[at]}; }
    /// Throws if there is no such label.
    any_cell operator[](std::string_view label) const {
        std::size_t const at = size() == 0 ? detail::nowhere : detail::position_of(*group_.labels, label);
        if (at == detail::nowhere) detail::fail(cause::data, "there is no column {}", detail::excerpt(label));
        return (*this)[at];
    }
    cell_group const& raw() const { return group_; }

    friend bool operator==(columns_view const& a, columns_view const& b) {
        bool same = a.size() == b.size();
        for (std::size_t i = 0; same && i < a.size(); ++i)
            same = a[i].label() == b[i].label() && std::is_eq(detail::order_cells(a[i].raw(), b[i].raw()));
        return same;
    }

private:
    cell_group group_;
};

/// A group of cells whose labels are known only at run time. A row has at most one, as its column "*".
class columns : public columns_view {
public:
    columns() = default;

    explicit columns(columns_view const& from) {
        if (from.raw().labels == nullptr) return;
        auto contents = std::make_shared<storage>();
        contents->labels = static_cast<column_labels const*>(from.raw().labels)->shared_from_this();
        for (std::size_t i = 0; i < from.size(); ++i) detail::pack(contents->packed, from[i].raw());
        contents->cells.resize(from.size());
        char const* next = contents->packed.data();
        for (cell& each : contents->cells) next = detail::unpack(next, each, contents->nested);
        columns_view::operator=(columns_view({contents->labels.get(), contents->cells.data()}));
        contents_ = std::move(contents);
    }

private:
    struct storage {
        std::shared_ptr<column_labels const> labels;
        buffer<char> packed;
        buffer<cell> cells;
        arena nested;
    };
    std::shared_ptr<storage const> contents_;
};

/// The schema that reads any table, as one group of run-time columns.
using untyped = row<field<"*", columns>>;

namespace detail {

template <>
struct owner<columns_view> : owner<columns> {};

/// A cell for a row of `cells` under `labels`.
inline cell group_cell(column_labels const& labels, cell const* cells, arena& memory) {
    auto* const group = memory.allocate<cell_group>(1);
    *group = {&labels, cells};
    return cell::of_object(kind::group, group);
}

template <>
struct codec<columns> {
    using view = columns_view;
    static constexpr bool is_cell = true;

    static column describe() { return {.type = kind::group}; }
    static view borrow(view const& group) { return group; }
    static columns own(view const& group) { return columns(group); }
    static view load(cell const& from) {
        return from.is_null() ? view() : view(*static_cast<cell_group const*>(from.object));
    }
    static cell store(view const& group, arena& memory) {
        if (group.raw().labels == nullptr) return {};
        auto const& labels = static_cast<column_labels const&>(*group.raw().labels);
        memory.hold(labels.shared_from_this());
        cell* const cells = memory.allocate<cell>(group.size());
        for (std::size_t i = 0; i < group.size(); ++i) cells[i] = keep_cell(group[i].raw(), memory);
        return group_cell(labels, cells, memory);
    }
};

} // namespace detail
} // namespace penstock

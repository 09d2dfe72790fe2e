#pragma once

#include <penstock/engine/source_steps.hpp>
#include <penstock/stages/grouping.hpp>
#include <penstock/value/converter.hpp>
#include <penstock/value/order.hpp>

#include <algorithm>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

// A pivot at run time: a grouping by both axes, laid out as a table.
namespace penstock::detail {

struct pivot_terms {
    std::string name;
    schema const* input = nullptr;
    std::vector<std::size_t> by{};
    std::vector<std::size_t> across{};
    std::vector<std::string_view> declared{}; ///< The keys, unless they are discovered.
    std::shared_ptr<group_layout const> layout{};
    std::function<cell(arena&)> fill{};
    std::optional<std::string_view> totals{}; ///< Their label.
    std::size_t max_columns = 10'000;
    std::optional<bad_row_policy> policy{};
};

/// The distinct keys along one side of the table, numbered as they come.
class pivot_axis {
public:
    explicit pivot_axis(std::size_t width) : width_(width) {}

    std::size_t size() const { return table_.size(); }
    std::span<cell const> key(std::size_t number) const { return {keys_.data() + number * width_, width_}; }

    /// Calls `visit(row, number)` for the key at `positions` in each row.
    template <class Visit>
    void add(cell const* cells, std::size_t width, std::size_t count, std::span<std::size_t const> positions,
             Visit visit) {
        batch_.assign(cells, width, count, positions);
        table_.add_all(batch_.keys(), [&](std::size_t row, char* entry, bool is_new) {
            if (is_new) {
                store_word(entry, static_cast<std::uint32_t>(size() - 1));
                char const* next = table_.key_of(entry).data();
                for (cell& each : std::span(keys_.extend(width_), width_)) next = unpack(next, each, memory_);
            }
            visit(row, load_word<std::uint32_t>(entry));
        });
    }

    /// Calls `visit(row, found)` for the key at `positions` in each row. Any number of threads at once.
    template <class Visit>
    void find(batch const& rows, std::span<std::size_t const> positions, key_batch& scratch, Visit visit) const {
        scratch.assign(rows.cells.data(), rows.width, rows.size(), positions);
        table_.find_all(scratch.keys(), [&](std::size_t row, char const* entry) { visit(row, entry != nullptr); });
    }

    /// The keys' numbers, in the order of the keys if `sorted`.
    std::vector<std::uint32_t> numbers(bool sorted) const {
        std::vector<std::uint32_t> all(size());
        std::iota(all.begin(), all.end(), 0U);
        if (sorted)
            std::ranges::sort(all,
                              [&](std::uint32_t a, std::uint32_t b) { return std::is_lt(order_rows(key(a), key(b))); });
        return all;
    }

private:
    std::size_t width_;
    key_table table_{sizeof(std::uint32_t)};
    key_batch batch_;
    buffer<cell> keys_;
    arena memory_;
};

class pivot_table {
public:
    pivot_table(pivot_terms const& terms, std::size_t threads)
        : terms_(terms), layout_(*terms.layout), groups_(*terms.input, both_axes(terms), terms.layout, threads),
          rows_(terms.by.size()), columns_(terms.across.size()), totals_(layout_) {
        for (std::string_view const key : terms.declared) declare(key);
        for (std::size_t i = 0; i < layout_.count(); ++i)
            fills_.push_back(terms.fill ? convert(terms.fill(memory_), layout_[i].result_type, "the fill value")
                                        : cell{});
    }

    /// Takes in a morsel, on any thread.
    void add(morsel& piece) {
        if (!terms_.declared.empty()) reject_unknown_keys(piece);
        auto const firsts = groups_.add(piece);
        if (!terms_.declared.empty() || firsts.empty()) return;
        // Counting columns as they come refuses a wrong choice of key before it fills the memory.
        piece.spare.reset(terms_.across.size());
        for (std::uint32_t const row : firsts)
            std::ranges::transform(terms_.across, piece.spare.add(),
                                   [&](std::size_t at) { return piece.rows[row][at]; });
        std::scoped_lock const lock(mutex_);
        columns_.add(piece.spare.cells.data(), piece.spare.width, firsts.size(), numbered(0, piece.spare.width),
                     [](auto...) {});
        if (columns_.size() * layout_.count() > terms_.max_columns)
            fail(cause::data, "{} would make more than {} columns; if that is meant, raise ps::max_columns",
                 terms_.name, terms_.max_columns);
    }

    /// Lays the groups out. After it, `fill_row` may be called on any thread.
    void finish() {
        place_groups(groups_.finish());
        row_order_ = rows_.numbers(true);
        column_order_ = columns_.numbers(terms_.declared.empty());
        if (terms_.totals) add_totals();
        if (terms_.declared.empty()) name_columns();
    }

    std::size_t height() const {
        return rows_.size() + (terms_.totals && rows_.size() > 0 && !terms_.by.empty() ? 1 : 0);
    }
    std::size_t value_count() const { return layout_.count() * (columns_.size() + (terms_.totals ? 1 : 0)); }
    std::size_t width() const { return terms_.by.size() + (labels_ ? 1 : value_count()); }
    std::shared_ptr<column_labels const> labels() const { return labels_; }

    void fill_row(std::size_t index, cell* cells, arena& memory) const {
        bool const is_total = index == rows_.size();
        std::size_t const count = columns_.size();
        char** const groups = memory.allocate<char*>(count + 1);
        std::fill_n(groups, count + 1, nullptr);
        if (is_total) {
            total_key(cells, memory);
            std::ranges::copy(totals_.groups().first(count + 1), groups);
        } else {
            std::uint32_t const row = row_order_[index];
            std::ranges::copy(rows_.key(row), cells);
            for (std::uint32_t at = row_heads_[row]; at != none; at = places_[at].next)
                groups[places_[at].column] = places_[at].group;
            if (terms_.totals) groups[count] = totals_.groups()[count + 1 + row];
        }
        cell* out = labels_ ? memory.allocate<cell>(value_count()) : cells + terms_.by.size();
        if (labels_) cells[terms_.by.size()] = group_cell(*labels_, out, memory);
        for (std::size_t value = 0; value < layout_.count(); ++value) {
            auto const put = [&](char* group, bool has_key) {
                *out = group != nullptr ? groups_.result(value, group, has_key ? group : nullptr, memory) : cell{};
                if (out->is_null()) *out = fills_[value];
                ++out;
            };
            for (std::uint32_t const column : column_order_) put(groups[column], !is_total);
            if (terms_.totals) put(groups[count], false);
        }
    }

private:
    static constexpr std::uint32_t none = UINT32_MAX;
    struct group_place {
        char* group;
        std::uint32_t row;
        std::uint32_t column;
        std::uint32_t next; ///< In the same row.
    };

    static std::vector<std::size_t> both_axes(pivot_terms const& terms) {
        std::vector<std::size_t> keys = terms.by;
        keys.insert(keys.end(), terms.across.begin(), terms.across.end());
        return keys;
    }

    static std::vector<std::size_t> numbered(std::size_t first, std::size_t count) {
        std::vector<std::size_t> all(count);
        std::iota(all.begin(), all.end(), first);
        return all;
    }

    column const& across_column(std::size_t i = 0) const { return (*terms_.input)[terms_.across[i]]; }

    cell convert(cell const& value, column const& type, std::string_view what) {
        cell converted;
        std::string why;
        if (converter(type).from_cell(value, converted, memory_, why) != verdict::good)
            fail(cause::usage, "{}: {} does not fit the column {}: {}", terms_.name, what, excerpt(type.name), why);
        return converted;
    }

    void declare(std::string_view text) {
        cell const key = convert(cell::of_text(memory_.copy(text)), across_column(), "a key");
        std::size_t const before = columns_.size();
        columns_.add(&key, 1, 1, numbered(0, 1), [](auto...) {});
        if (columns_.size() == before)
            fail(cause::usage, "{}: the key {} is declared twice", terms_.name, excerpt(text));
    }

    void reject_unknown_keys(morsel& piece) const {
        std::vector<bool> known(piece.rows.size());
        columns_.find(piece.rows, terms_.across, piece.local<key_batch>(this),
                      [&](std::size_t row, bool found) { known[row] = found; });
        bool goes_on = true;
        piece.rows.keep_if([&](std::size_t row) {
            if (known[row] || !goes_on) return goes_on;
            std::string const value = text_of(piece.rows[row][terms_.across[0]], across_column(), "null");
            std::string keys;
            for (std::string_view const each : terms_.declared) add_to_list(keys, each);
            std::string const message = fmt::format("{} is not one of the pivot's keys ({})", excerpt(value), keys);
            goes_on = piece.reject(piece.rows.records[row],
                                   std::array{failure{across_column().name, "pivot key", value, message}},
                                   piece.wants_row_text() ? text_of_row(piece.rows[row], *terms_.input) : "");
            return false;
        });
    }

    void place_groups(std::span<char* const> groups) {
        constexpr std::size_t step = 1024;
        std::size_t const width = groups_.key_width();
        auto const by = numbered(0, terms_.by.size());
        auto const across = numbered(by.size(), terms_.across.size());
        std::vector<cell> keys(step * width);
        places_.resize(groups.size());
        for (std::size_t first = 0; first < groups.size(); first += step) {
            std::size_t const count = std::min(step, groups.size() - first);
            for (std::size_t i = 0; i < count; ++i)
                groups_.load_key(places_[first + i].group = groups[first + i], &keys[i * width], memory_);
            columns_.add(keys.data(), width, count, across,
                         [&](std::size_t i, std::uint32_t column) { places_[first + i].column = column; });
            rows_.add(keys.data(), width, count, by, [&](std::size_t i, std::uint32_t row) {
                row_heads_.resize(rows_.size(), none);
                places_[first + i].row = row;
                places_[first + i].next = std::exchange(row_heads_[row], static_cast<std::uint32_t>(first + i));
            });
        }
    }

    /// Merges the cells' states: a total for each column, the grand total, and one for each row.
    void add_totals() {
        for (std::size_t row = 0; row < rows_.size() && !terms_.by.empty(); ++row)
            if (rows_.key(row)[0].type == kind::text && rows_.key(row)[0].text() == terms_.totals)
                fail(cause::data, "{}: the key {} is also the label of the totals; choose another with ps::totals_as",
                     terms_.name, excerpt(rows_.key(row)[0].text()));
        std::size_t const grand = columns_.size();
        for (std::size_t i = 0; i <= grand + rows_.size(); ++i) {
            char key[key_block + padding]{};
            store_word(key, i);
            totals_.find_or_start(std::array{hashed_key({key, key_block})}, [](auto...) {});
        }
        for (group_place const& each : places_)
            for (std::size_t const total : {std::size_t{each.column}, grand, grand + 1 + each.row})
                layout_.merge(totals_.groups()[total], each.group);
    }

    void total_key(cell* cells, arena& memory) const {
        for (std::size_t i = 0; i < terms_.by.size(); ++i) {
            column const& type = (*terms_.input)[terms_.by[i]];
            bool const is_text = type.type == kind::text && type.accepts == nullptr;
            cells[i] = is_text ? cell::of_text(memory.copy(i == 0 ? terms_.totals.value_or("") : "")) : cell{};
        }
    }

    void name_columns() {
        std::vector<std::string> keys;
        for (std::uint32_t const number : column_order_) {
            std::string& key = keys.emplace_back();
            for (std::size_t i = 0; i < terms_.across.size(); ++i)
                key += (i == 0 ? "" : "_") + text_of(columns_.key(number)[i], across_column(i), "null");
        }
        if (terms_.totals) keys.emplace_back(*terms_.totals);
        labels_ = std::make_shared<column_labels>();
        for (std::size_t value = 0; value < layout_.count(); ++value) {
            for (std::string const& key : keys) {
                column& made = labels_->emplace_back(layout_[value].result_type);
                made.nullable = fills_[value].is_null();
                if (layout_.count() > 1) made.levels = {made.name, key};
                made.name = layout_.count() > 1 ? made.name + '_' + key : key;
            }
        }
        std::vector<std::string_view> names;
        names.reserve(terms_.by.size() + labels_->size());
        for (std::size_t const at : terms_.by) names.emplace_back((*terms_.input)[at].name);
        for (column const& each : *labels_) names.emplace_back(each.name);
        std::ranges::sort(names);
        if (auto const twice = std::ranges::adjacent_find(names); twice != names.end())
            fail(cause::data, "{}: two columns would be named {}", terms_.name, excerpt(*twice));
    }

    pivot_terms const& terms_;
    group_layout const& layout_;
    grouping groups_;
    std::mutex mutex_;
    pivot_axis rows_;
    pivot_axis columns_;
    group_table totals_;
    arena memory_;
    std::vector<cell> fills_;
    std::vector<group_place> places_;
    std::vector<std::uint32_t> row_heads_;
    std::vector<std::uint32_t> row_order_;
    std::vector<std::uint32_t> column_order_;
    std::shared_ptr<column_labels> labels_;
};

inline plan pivot_plan(pivot_terms const& terms) {
    return plan(terms.name, "merging", [terms](stream& flow, run_context& run) {
        auto const table = std::make_shared<pivot_table>(terms, run.threads);
        flow.add_stage(run, terms.name, terms.policy);
        flow.add_step(step_mode::parallel, [table](morsel& piece) { table->add(piece); });
        flow.start_next();
        read_from(flow, [table, &run] {
            table->finish();
            return read_indexed(
                table->height(), table->width(), run.rows_per_morsel(table->width() + table->value_count()),
                [table](morsel& piece, std::size_t index, cell* cells) { table->fill_row(index, cells, piece.memory); },
                table->labels());
        });
    });
}

} // namespace penstock::detail

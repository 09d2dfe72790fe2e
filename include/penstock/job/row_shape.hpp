#pragma once

#include <penstock/engine/stream.hpp>
#include <penstock/job/unknown.hpp>
#include <penstock/schema/columns.hpp>

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// For stages that find columns by name, among the declared ones and those known only at run time.
namespace penstock::detail {

using shared_labels = std::shared_ptr<column_labels const>;

/// The columns of a stream's rows: the declared ones where they stand in a row, and then those of its group.
class row_shape {
public:
    row_shape(schema const& declared, shared_labels labels)
        : columns_(declared), width_(declared.size()), group_(group_in(declared)), labels_(std::move(labels)) {
        for (column const& each : *labels_) {
            if (position_of(declared, each.name) != nowhere)
                fail(cause::data, "the run-time column {} has the name of a declared one", excerpt(each.name));
            columns_.push_back(each);
        }
    }

    static std::size_t group_in(schema const& declared) {
        auto const found = std::ranges::find(declared, kind::group, &column::type);
        return found == declared.end() ? nowhere : static_cast<std::size_t>(found - declared.begin());
    }
    /// Whether the column has values that can be shown.
    static bool is_plain(column const& each) { return each.type != kind::group && each.type != kind::object; }

    schema const& columns() const { return columns_; }
    std::size_t width() const { return width_; }
    std::size_t group() const { return group_; }
    shared_labels const& labels() const { return labels_; }

    std::size_t find(std::string_view name) const {
        std::size_t const at = position_of(columns_, name);
        return at != nowhere && is_plain(columns_[at]) ? at : nowhere;
    }

    /// Why `find` has failed.
    std::string lacks(std::string_view name) const {
        std::vector<std::string> names;
        for (column const& each : columns_)
            if (is_plain(each)) names.push_back(each.name);
        return no_such_among_many("column", name, names);
    }

    /// Copies a row's cells in the order of `columns`. `checked` remembers labels that were found to be the same.
    void spread(cell const* row, cell* out, schema const*& checked) const {
        out = std::copy_n(row, width_, out);
        if (group_ == nowhere) return;
        cell_group const group = codec<penstock::columns>::load(row[group_]).raw();
        if (group.labels == nullptr) return static_cast<void>(std::fill_n(out, labels_->size(), cell{}));
        auto const same = [](column const& a, column const& b) { return a.name == b.name && a.type == b.type; };
        if (group.labels != checked && !std::ranges::equal(*group.labels, *labels_, same))
            fail(cause::data, "this row's run-time columns differ from those of other rows");
        checked = group.labels;
        std::copy_n(group.cells, labels_->size(), out);
    }

private:
    schema columns_;
    std::size_t width_;
    std::size_t group_;
    shared_labels labels_;
};

/// A step that tells the next stage its run-time columns before any row is read. Null if it cannot.
struct labelled_step {
    shared_labels labels;
    std::function<void(morsel&)> work;

    void operator()(morsel& piece) const { work(piece); }
};

/// The run-time columns of the rows at the end of `flow`, if they are known yet.
inline shared_labels labels_at_end(stream const& flow, schema const& declared) {
    if (row_shape::group_in(declared) == nowhere) return std::make_shared<column_labels>();
    if (flow.steps.empty() || flow.steps.back().stage != flow.last_stage) return nullptr;
    auto const* const last = flow.steps.back().work.target<labelled_step>();
    return last != nullptr ? last->labels : nullptr;
}

/// Makes a `Bound` from the shape of a stage's rows as soon as that is known: at once, or else from a morsel.
template <class Bound>
class shape_binding {
public:
    shape_binding(schema const& declared, shared_labels known, std::function<Bound(row_shape)> bind)
        : declared_(declared), bind_(std::move(bind)) {
        if (known) bound_.emplace(bind_(row_shape(declared_, std::move(known))));
    }

    /// Null until it is made. Any thread may ask.
    Bound const* get() const {
        std::scoped_lock const lock(mutex_);
        return bound_ ? &*bound_ : nullptr;
    }

    /// The same, but it is made if the morsel allows, as one with rows always does.
    Bound const* settle(morsel const& piece) {
        std::scoped_lock const lock(mutex_);
        if (!bound_)
            if (shared_labels found = labels_of(piece)) bound_.emplace(bind_(row_shape(declared_, std::move(found))));
        return bound_ ? &*bound_ : nullptr;
    }

private:
    shared_labels labels_of(morsel const& piece) const {
        // The labels of a morsel that has failed may be those of an earlier stage.
        if (piece.rows.empty()) return piece.failed() ? nullptr : piece.labels;
        std::size_t const group = row_shape::group_in(declared_);
        for (std::size_t row = 0; row < piece.rows.size(); ++row)
            if (schema const* const found = codec<columns>::load(piece.rows[row][group]).raw().labels)
                return static_cast<column_labels const*>(found)->shared_from_this();
        return piece.labels ? piece.labels : std::make_shared<column_labels>();
    }

    schema const& declared_;
    std::function<Bound(row_shape)> bind_;
    mutable std::mutex mutex_;
    std::optional<Bound> bound_;
};

/// Replaces the morsel's rows with those of `width` cells that `make(row)` adds to its spare batch, and counts them.
/// It ends when `make` returns false, or throws, which fails the run at that row.
template <class Make>
void remake_rows(morsel& piece, std::size_t width, Make const& make) {
    piece.spare.reset(width);
    try {
        for (std::size_t row = 0; row < piece.rows.size(); ++row) {
            piece.current = piece.rows.records[row];
            if (!make(piece.rows[row])) break;
        }
    } catch (...) {
        piece.fail_at(piece.current, std::current_exception());
    }
    piece.current = no_record;
    std::swap(piece.rows, piece.spare);
    piece.count_rows();
}

} // namespace penstock::detail

#pragma once

#include <penstock/connectors/sql/cursor_state.hpp>
#include <penstock/connectors/sql/database.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/engine/pipeline.hpp>
#include <penstock/engine/stage.hpp>
#include <penstock/engine/stream.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

namespace penstock {

template <class Type>
struct not_a_cursor_type {
    static_assert(never<Type>, "a cursor starts from a signed integer, date, timestamp, instant or text");
};

namespace detail {

template <class T>
concept cursor_time = std::is_same_v<T, timestamp> || std::is_same_v<T, instant>;

template <class T>
concept cursor_value =
    std::signed_integral<T> || cursor_time<T> || std::is_same_v<T, date> || std::is_same_v<T, std::string>;

struct no_look_back {};

template <class T>
using look_back_of =
    std::conditional_t<cursor_time<T>, std::chrono::microseconds,
                       std::conditional_t<std::is_same_v<T, date>, std::chrono::days,
                                          std::conditional_t<std::is_integral_v<T>, std::int64_t, no_look_back>>>;

/// An integer cursor is 64 bits wide, however its start is written.
template <class T>
using cursor_type_of = std::conditional_t<std::signed_integral<T>, std::int64_t, owned<T>>;

inline plan incremental_plan(cursor_terms const& terms, schema const& columns) {
    std::string name = fmt::format("incremental({}, by {})", terms.name, terms.by);
    return plan(name, "ordered", [name, terms, &columns](stream& flow, run_context& run) {
        flow.add_stage(run, name);
        run.books.accumulate_rejects();
        // Stopping early would leave rows behind the cursor that were never read.
        flow.must_drain = true;
        auto const state = std::make_shared<cursor_state>(terms, run.outputs.stop());
        auto const load = state->prepare_saving(*sql_session::of(terms.address, run.outputs), columns);
        flow.add_step(step_mode::ordered, [state, &columns](morsel& piece) {
            state->keep_new(piece.rows, columns);
            piece.count_rows();
        });
        flow.at_end.emplace_back([state, load] { state->save(*load); });
    });
}

template <label Column, class T>
struct incremental_stage : planned_stage {
    cursor_terms terms;

    template <class In, class Has = column_type<In, Column>>
    using checked =
        same_column<Column, Has,
                    std::conditional_t<std::signed_integral<T> && std::signed_integral<plain<Has>>, plain<Has>, T>>;
    template <class In>
    using output = unless_fault<In, as_table<In>, checked<In>>;

    template <class In>
    plan attach() const {
        return incremental_plan(terms, schema_of<In>());
    }
};

} // namespace detail

/// How far earlier runs got in the column `Column`. It is kept in a database, and commits with the data there.
template <label Column, class T>
class sql_cursor {
public:
    explicit sql_cursor(detail::cursor_terms terms) : terms_(std::move(terms)) {}

    /// The least value that the next run needs: ask for the rows at or after it. This reads the database, so give
    /// the cursor itself as the parameter of a query or request, and each run will call it.
    T operator()() const {
        detail::cursor_point const least = detail::cursor_state(terms_).least();
        if constexpr (std::is_same_v<T, std::string>) return least.text;
        else return detail::codec<T>::load(cell::of(kind::integer, least.number));
    }

    detail::cursor_terms const& terms() const { return terms_; }

private:
    detail::cursor_terms terms_;
};

/// The cursor called `name` in the database `store`. The first run takes the rows from `start` on. Later ones
/// also take rows that have come late, up to `look_back` before the highest value so far.
template <label Column, class Start, class T = detail::cursor_type_of<std::decay_t<Start const>>>
auto cursor(database const& store, std::string name, Start const& start,
            std::type_identity_t<detail::look_back_of<T>> look_back = {}) {
    if constexpr (!detail::cursor_value<T>) {
        not_a_cursor_type<T>{};
        return detail::broken{};
    } else {
        std::int64_t back = 0;
        if constexpr (std::is_integral_v<T>) back = look_back;
        else if constexpr (!std::is_same_v<T, std::string>) back = look_back.count();
        if (back < 0) detail::fail(cause::usage, "the look-back of the cursor {} is negative", detail::excerpt(name));
        arena memory;
        cell const first = detail::codec<T>::store(T(start), memory);
        return sql_cursor<Column, T>({store.address(), std::move(name), schema_of<row<field<Column, T>>>()[0].name,
                                      first.type, detail::cursor_point::of(first), back});
    }
}

/// Passes on the rows that no earlier run has passed, and moves the cursor when the run commits.
template <label Column, class T>
auto incremental(sql_cursor<Column, T> const& since) {
    return chain(detail::incremental_stage<Column, T>{{}, since.terms()});
}

} // namespace penstock

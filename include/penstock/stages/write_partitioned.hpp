#pragma once

#include <penstock/engine/any_format.hpp>
#include <penstock/engine/arguments.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>
#include <penstock/stages/format_stages.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock {

struct partition_options {
    /// The run fails at the first key beyond these. Each key's file is open until the run ends.
    std::size_t max_keys = 500;
};

template <class Format>
struct partitions_need_a_format {
    static_assert(never<Format>,
                  "write_partitioned names the files itself: give a format without a place, as ps::csv()");
};

namespace detail {

struct partition_terms {
    std::string name;
    std::string pattern;
    writable_format format;
    std::optional<bad_row_policy> policy;
    partition_options options;
};

template <class = void>
plan partition_plan(partition_terms const& terms, schema const& columns, std::vector<std::size_t> const& key);

template <label... Names>
struct partition_stage : planned_stage {
    partition_terms terms;

    static constexpr bool is_sink = true;
    template <class In>
    static auto checked() {
        return type_tag<unless_fault<written, as_table<columns_named<In, Names...>>, as_table<In>>>{};
    }
    template <class In>
    using output = typename decltype(checked<In>())::type;

    template <class In>
    plan attach() const {
        return partition_plan(terms, schema_of<In>(), positions_in<In, Names...>());
    }
};

} // namespace detail

/// Ends a pipeline in one file for each key. The `{}` in `path` becomes `column=value`, percent-encoded. Files that
/// are named so, but whose key no longer occurs, are removed. Nothing changes unless the whole run succeeds.
template <label... Names, class Format>
    requires(sizeof...(Names) > 0)
auto write_partitioned(detail::by_columns<Names...>, std::filesystem::path const& path, Format const& format,
                       partition_options options = {}) {
    if constexpr (detail::placeless_format<Format>) {
        std::string name =
            fmt::format("write {}({}) by {}", format.describe(), path.string(), detail::list_of_names<Names...>());
        return chain(detail::partition_stage<Names...>{
            {}, {std::move(name), path.string(), format, detail::own_policy(format), options}});
    } else {
        partitions_need_a_format<Format>{};
        return detail::broken{};
    }
}

} // namespace penstock

#pragma once

#include <penstock/value/cell.hpp>

#include <string>

namespace penstock::detail {

/// A column's type in one word, such as "int32" or "list<decimal<2>>". It does not say whether null is allowed.
inline std::string type_name(column const& of) {
    switch (of.type) {
    case kind::boolean: return "bool";
    case kind::integer: return fmt::format("{}int{}", of.is_signed ? "" : "u", of.bits);
    case kind::natural: return "uint64";
    case kind::real: return of.bits == 32 ? "float" : "double";
    case kind::decimal: return fmt::format("decimal<{}>", of.scale);
    case kind::date: return "date";
    case kind::timestamp: return "timestamp";
    case kind::instant: return "instant";
    case kind::text: return "text";
    case kind::bytes: return "bytes";
    case kind::json: return "json";
    case kind::list: return of.children.empty() ? "list" : fmt::format("list<{}>", type_name(of.children[0]));
    case kind::record: return "row";
    case kind::group: return "columns";
    default: return "any";
    }
}

/// Throws if some of the columns are known only once rows are read. `wanted` is what needs them all.
inline void require_declared(schema const& columns, std::string_view wanted) {
    for (column const& each : columns)
        if (each.type == kind::group)
            fail(cause::usage, "{} needs declared columns, and this table's are known only as it is read", wanted);
}

} // namespace penstock::detail

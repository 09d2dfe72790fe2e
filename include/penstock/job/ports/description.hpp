#pragma once

#include <penstock/job/adapters.hpp>
#include <penstock/job/catalog/json_schema.hpp>
#include <penstock/job/ports/declarations.hpp>

#include <any>
#include <string>
#include <vector>

// A job's declarations as text, for people and for programs.
namespace penstock::detail {

/// A port's default as a plan would show it, with no secret; empty if it has none.
inline std::string shown_default(port_declaration const& port) {
    if (port.by_default.typed) return port.by_default.typed->describe();
    if (!port.by_default.is_given()) return {};
    try {
        return locate(port.by_default.location, port.label).describe();
    } catch (error const& problem) {
        // The job still runs if the port is given.
        return fmt::format("unusable, since {}", problem.what());
    }
}

inline std::string param_as_json(param_declaration const& param, std::any const& value) {
    arena memory;
    buffer<char> out;
    append_json(out, param.to_cell(value, memory), param.type);
    return std::string(out.text());
}

/// `by_default` and `type` are JSON, and the first is empty if there is none.
inline std::string declaration_as_json(std::string const& name, std::string const& help, std::string const& by_default,
                                       std::string const& type) {
    return fmt::format(R"({}:{{"help":{},"required":{},{}"schema":{}}})", json_string(name), json_string(help),
                       by_default.empty(), by_default.empty() ? "" : R"("default":)" + by_default + ',', type);
}

inline std::string ports_as_json(std::vector<port_declaration> const& ports) {
    std::string list;
    for (port_declaration const& each : ports) {
        std::string const shown = each.by_default.is_given() ? json_string(shown_default(each)) : "";
        schema const& columns = each.columns != nullptr ? *each.columns : schema_of<untyped>();
        add_to_list(list, declaration_as_json(each.label, each.help, shown, json_schema(columns, each.label)), ",");
    }
    return list;
}

inline std::string job_as_json(std::string const& name, std::string const& about,
                               std::vector<port_declaration> const& inputs,
                               std::vector<port_declaration> const& outputs,
                               std::vector<param_declaration> const& params) {
    std::string list;
    for (param_declaration const& each : params) {
        std::string const shown = each.by_default ? param_as_json(each, each.by_default()) : "";
        add_to_list(list, declaration_as_json(each.name, each.help, shown, json_schema_of(each.type)), ",");
    }
    return fmt::format(R"({{"version":1,"name":{},"about":{},"inputs":{{{}}},"outputs":{{{}}},"params":{{{}}}}})",
                       json_string(name), json_string(about), ports_as_json(inputs), ports_as_json(outputs), list);
}

} // namespace penstock::detail

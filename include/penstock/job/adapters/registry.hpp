#pragma once

#include <penstock/formats/csv/format.hpp>
#include <penstock/job/adapters/endpoint.hpp>
#include <penstock/job/adapters/location.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

// Which adapters a location can name, and which of them the program has.
namespace penstock::detail {

struct format_entry {
    std::string_view name; ///< Also its extension.
    std::string_view part;
    /// Null unless the program has the part.
    endpoint (*make)(place const&, location_text&) = nullptr;
};

template <class Traits, bool HasTabs = false>
endpoint format_endpoint(place const& where, location_text& given) {
    auto options = take_options<typename Traits::options>(given);
    if constexpr (HasTabs) options = with_tabs(std::move(options));
    return endpoint::of(format_at<Traits>(where, std::move(options)));
}

inline constinit std::array<format_entry, 9> known_formats{{{"csv", "penstock"},
                                                            {"tsv", "penstock"},
                                                            {"json", "json"},
                                                            {"jsonl", "json"},
                                                            {"ndjson", "json"},
                                                            {"lines", "lines"},
                                                            {"parquet", "parquet"},
                                                            {"xlsx", "xlsx"},
                                                            {"xml", "xml"}}};
inline place (*locate_on_web)(location_text&) = nullptr;
inline endpoint (*locate_in_database)(std::string const& url, location_text&, std::string table) = nullptr;

template <class Traits, bool HasTabs = false>
bool offer_format(std::string_view name = Traits::name) {
    std::ranges::find(known_formats, name, &format_entry::name)->make = &format_endpoint<Traits, HasTabs>;
    return true;
}

template <class Http, class Options>
bool offer_web() {
    locate_on_web = [](location_text& given) -> place {
        Options options;
        given.take("ca_file", options.ca_file);
        given.take("method", options.method);
        given.take("retries", options.retries);
        if (auto const variable = given.take("bearer_variable"))
            options.bearer = [name = *variable] {
                char const* const token = std::getenv(name.c_str()); // NOLINT(concurrency-mt-unsafe)
                if (token == nullptr) fail(cause::usage, "bearer_variable names no variable of the environment");
                return std::string(token);
            };
        return Http(given.address(), std::move(options));
    };
    return true;
}

[[noreturn]] inline void refuse_missing_part(std::string_view what, std::string_view part) {
    fail(cause::usage, "this program was built without {0}: include <penstock/{1}.hpp> and link penstock::{1}", what,
         part);
}

} // namespace penstock::detail

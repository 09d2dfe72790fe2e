#pragma once

#include <penstock/value/ascii.hpp>

#include <string_view>
#include <utility>

namespace penstock::detail {

/// The media type for a file's name, or for a format's, which is its usual extension.
inline std::string_view media_type_of(std::string_view name) {
    static constexpr std::pair<std::string_view, std::string_view> known[] = {
        {"arrow", "application/vnd.apache.arrow.file"},
        {"csv", "text/csv"},
        {"gz", "application/gzip"},
        {"html", "text/html"},
        {"jpeg", "image/jpeg"},
        {"jpg", "image/jpeg"},
        {"json", "application/json"},
        {"jsonl", "application/x-ndjson"},
        {"parquet", "application/vnd.apache.parquet"},
        {"pdf", "application/pdf"},
        {"png", "image/png"},
        {"tsv", "text/tab-separated-values"},
        {"txt", "text/plain"},
        {"xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
        {"xml", "application/xml"},
        {"zip", "application/zip"},
        {"zst", "application/zstd"},
    };
    for (auto const& [extension, type] : known)
        if (same_ignoring_case(name.substr(name.rfind('.') + 1), extension)) return type;
    return "application/octet-stream";
}

} // namespace penstock::detail

#pragma once

// Picks a format by a file's extension, for the examples that take any table.
#include <penstock/compress.hpp>
#include <penstock/json.hpp>
#include <penstock/xlsx.hpp>
#include <penstock/xml.hpp>

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>

/// "csv" for "Sales.CSV.gz".
inline std::string format_of(std::string name) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    std::filesystem::path path = name;
    if (path.extension() == ".gz" || path.extension() == ".zst") path = path.stem();
    return path.has_extension() ? path.extension().string().substr(1) : "";
}

[[noreturn]] inline void refuse_extension(std::string const& path) {
    throw std::invalid_argument(path + ": the extension is not .csv, .tsv, .json, .jsonl, .ndjson, .xml or .xlsx");
}

/// `part` is the path of the records in JSON or XML, or a workbook's sheet. JSON and XML have no header, so their
/// columns come from a sample at the top, here of about `sample_size` bytes.
inline penstock::pipeline<penstock::untyped> read_table(std::string const& path, std::string const& part,
                                                        std::size_t sample_size) {
    namespace ps = penstock;
    constexpr std::size_t usual_record_size = 256;
    std::string const format = format_of(path);
    if (format == "json")
        return ps::extract<ps::untyped>(ps::json(path, {.records = part, .sample_size = sample_size}));
    if (format == "xml")
        return ps::extract<ps::untyped>(
            ps::xml(path, {.records = part, .sample_records = sample_size / usual_record_size}));
    if (format == "xlsx")
        return ps::extract<ps::untyped>(part.empty() ? ps::xlsx(path) : ps::xlsx(path, {.sheet = part}));
    if (!part.empty()) throw std::invalid_argument(path + ": only .json, .xml and .xlsx files have a PART");
    if (format == "jsonl" || format == "ndjson")
        return ps::extract<ps::untyped>(ps::jsonl(path, {.sample_size = sample_size}));
    if (format == "csv" || format == "tsv") return ps::extract<ps::untyped>(ps::csv(path));
    refuse_extension(path);
}

inline penstock::any_sink table_writer(std::string const& path) {
    namespace ps = penstock;
    std::string const format = format_of(path);
    if (format == "csv" || format == "tsv") return ps::csv(path);
    if (format == "json") return ps::json(path);
    if (format == "jsonl" || format == "ndjson") return ps::jsonl(path);
    if (format == "xml") return ps::xml(path);
    if (format == "xlsx") return ps::xlsx(path);
    refuse_extension(path);
}

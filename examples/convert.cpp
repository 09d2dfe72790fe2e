// convert IN OUT [PART] copies any table to another format. Extensions pick the formats and the compression.
#include "by_extension.hpp"

#include <penstock/compress.hpp>
#include <penstock/json.hpp>
#include <penstock/xlsx.hpp>
#include <penstock/xml.hpp>

#include <cstddef>
#include <iostream>

namespace ps = penstock;

int main(int count, char** arguments) try {
    if (count < 3 || count > 4) {
        std::cerr << "usage: convert IN OUT [PART]\n"
                     "Files end in .csv, .tsv, .json, .jsonl, .ndjson, .xml or .xlsx, and text may add .gz or .zst.\n"
                     "PART is the path of IN's records in JSON or XML, or the name of its sheet.\n";
        return 2;
    }
    constexpr std::size_t sample_size = std::size_t{16} << 20;
    auto const rows = read_table(arguments[1], count == 4 ? arguments[3] : "", sample_size);
    ps::summary const done = (rows | ps::write(table_writer(arguments[2]))).run();
    fmt::print("{} rows written to {}\n", done.written, arguments[2]);
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}

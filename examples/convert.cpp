// convert IN OUT copies any table to another format. Extensions pick the formats and the compression.
#include <penstock/compress.hpp>
#include <penstock/job/adapters.hpp>
#include <penstock/json.hpp>
#include <penstock/xlsx.hpp>
#include <penstock/xml.hpp>

#include <iostream>

namespace ps = penstock;

int main(int count, char** arguments) try {
    if (count != 3) {
        std::cerr << "usage: convert IN OUT\n"
                     "Files end in .csv, .tsv, .json, .jsonl, .ndjson, .xml or .xlsx, and text may add .gz or .zst.\n"
                     "Options follow a #, as in 'orders.json#records=data' or 'book.xlsx#sheet=Q1'.\n";
        return 2;
    }
    // JSON and XML have no header, so their columns come from a sample at the top.
    ps::endpoint const from = ps::locate(arguments[1], "", {}, {{"sample_size", "16777216"}});
    ps::summary const done = (ps::extract<ps::untyped>(from) | ps::write(ps::locate(arguments[2]))).run();
    std::cerr << done.written << " rows written\n";
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}

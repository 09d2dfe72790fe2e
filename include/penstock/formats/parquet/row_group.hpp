#pragma once

#include <penstock/formats/arrow/scalars.hpp>
#include <penstock/formats/parquet/streams.hpp>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

/// What the row groups of one file share.
struct parquet_terms {
    parquet_guard& guard;
    ::arrow::MemoryPool& pool;
    std::shared_ptr<::parquet::WriterProperties> properties{};
    std::shared_ptr<::arrow::Schema> columns{};
};

/// One row group, encoded and compressed. Arrow's writer does one group at a time, so each has a writer of its own,
/// of whose file the pages and the description are kept.
class parquet_row_group {
public:
    using batches = std::vector<std::shared_ptr<::arrow::RecordBatch>>;

    /// Does most of the work, on any thread.
    parquet_row_group(parquet_terms const& terms, batches rows) : guard_(terms.guard) {
        ::parquet::WriterProperties::Builder wanted(*terms.properties);
        for (int i = 0; !rows.empty() && i < terms.columns->num_fields(); ++i)
            if (seldom_repeats(rows, i)) wanted.disable_dictionary(terms.columns->field(i)->name());
        guard_.calling([&] {
            file_ = guard_.take(::parquet::arrow::FileWriter::Open(*terms.columns, &terms.pool, out_, wanted.build()));
            for (auto& each : rows) guard_.check(file_->WriteRecordBatch(*std::exchange(each, nullptr)));
        });
    }

    /// Gives `pages` the bytes that belong at `position` in the whole file, and returns a footer for them.
    std::shared_ptr<::parquet::FileMetaData> place(std::int64_t position, buffer<char>& pages) {
        out_->restart(position, std::move(pages));
        guard_.calling([&] { guard_.check(file_->Close()); });
        pages = std::move(out_->bytes);
        // A file ends in its footer, that footer's size, and four letters.
        pages.resize(pages.size() - 8 - load_at<std::uint32_t>(pages.end() - 8, 0));
        return file_->metadata();
    }

private:
    /// Whether a sample of a column shows each value fewer than about five times in the group. A dictionary would then
    /// take several times as long to write, and make the file larger.
    static bool seldom_repeats(batches const& rows, int field) {
        ::arrow::DataType const& type = *rows[0]->schema()->field(field)->type();
        bool const is_text = ::arrow::is_binary_like(type.id());
        if (!is_text && type.byte_width() <= 0) return false;
        std::int64_t count = 0;
        for (auto const& each : rows) count += each->num_rows() - each->column(field)->null_count();
        std::int64_t const step = count / 1024 + 1;
        std::vector<std::string_view> sample;
        // The steps vary, so that they do not fall in with a period of the data.
        std::uint64_t chance = 0;
        std::int64_t row = 0;
        for (auto const& each : rows) {
            auto const values = each->column(field);
            for (; row < values->length(); row += 1 + static_cast<std::int64_t>(chance >> 33) % (2 * step - 1)) {
                chance = chance * 6364136223846793005 + 1442695040888963407;
                if (values->IsNull(row)) continue;
                sample.push_back(is_text ? static_cast<::arrow::BinaryArray const&>(*values).GetView(row)
                                         : std::string_view(values->data()->GetValues<char>(
                                                                1, (values->offset() + row) * type.byte_width()),
                                                            static_cast<std::size_t>(type.byte_width())));
            }
            row -= values->length();
        }
        std::ranges::sort(sample);
        std::int64_t pairs = 0;
        std::int64_t equals_before = 0;
        for (std::size_t i = 1; i < sample.size(); ++i) {
            equals_before = sample[i] == sample[i - 1] ? equals_before + 1 : 0;
            pairs += equals_before;
        }
        return pairs * count < 2 * std::ssize(sample) * std::ssize(sample);
    }

    parquet_guard& guard_;
    std::shared_ptr<parquet_output> out_ = std::make_shared<parquet_output>();
    std::unique_ptr<::parquet::arrow::FileWriter> file_;
};

} // namespace penstock::detail

#pragma once

#include <penstock/formats/arrow/decoder.hpp>
#include <penstock/formats/parquet/streams.hpp>

#include <arrow/c/bridge.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace penstock::detail {

/// One opened Parquet file, whose columns can be read batch by batch, each on any thread.
class parquet_file {
public:
    /// Where one column of one row group has got to.
    using cursor = std::unique_ptr<::arrow::RecordBatchReader>;

    explicit parquet_file(input from) : input_(std::make_shared<parquet_input>(std::move(from))) {
        input_->guard.calling([&] {
            ::parquet::ReaderProperties pages;
            pages.enable_buffered_stream();
            pages.set_buffer_size(64 << 10);
            pages.set_page_checksum_verification(true);
            auto file = ::parquet::ParquetFileReader::Open(input_, pages);
            ::parquet::ArrowReaderProperties const arrays = survey(*file->metadata());
            reader_ = input_->guard.take(
                ::parquet::arrow::FileReader::Make(::arrow::default_memory_pool(), std::move(file), arrays));
            std::shared_ptr<::arrow::Schema> columns;
            input_->guard.check(reader_->GetSchema(&columns));
            input_->guard.check(::arrow::ExportSchema(*columns, columns_.get()));
        });
    }

    ArrowSchema const& columns() const { return *columns_; }
    /// The rows of each row group.
    std::vector<std::int64_t> const& groups() const { return groups_; }
    /// The rows of each batch but the last of its group.
    std::int64_t batch_rows() const { return batch_rows_; }

    /// Reads the next batch, of `count` rows, of one column of a group.
    void read(cursor& at, std::size_t group, std::size_t field, std::int64_t count, arrow_rows::field& out) const {
        parquet_guard& guard = input_->guard;
        try {
            guard.calling([&] {
                if (!at) at = open(group, field);
                while (count > 0) {
                    std::shared_ptr<::arrow::RecordBatch> const batch = guard.take(at->Next());
                    if (!batch || batch->num_columns() != 1 || batch->num_rows() > count)
                        guard.refuse("a column does not have the rows of its row group");
                    arrow_array& kept = out.owned.emplace_back();
                    guard.check(::arrow::ExportRecordBatch(*batch, kept.get()));
                    out.chunks.push_back({kept->children[0], 0, kept->length});
                    count -= kept->length;
                }
            });
        } catch (error const&) {
            input_->bytes->check_unchanged();
            throw;
        }
        input_->bytes->check_unchanged();
    }

private:
    static constexpr std::int64_t batch_bytes = 8 << 20;

    /// Text that repeats is cheaper as a dictionary. If a writer has given up on one, Arrow would have to hash it all.
    static bool has_small_dictionary(::parquet::ColumnChunkMetaData const& chunk) {
        return std::ranges::any_of(chunk.encodings(),
                                   [](::parquet::Encoding::type each) {
                                       return each == ::parquet::Encoding::RLE_DICTIONARY ||
                                              each == ::parquet::Encoding::PLAIN_DICTIONARY;
                                   }) &&
               chunk.total_uncompressed_size() / 2 <= chunk.num_values() + (512 << 10);
    }

    ::parquet::ArrowReaderProperties survey(::parquet::FileMetaData const& file) {
        std::vector<int> repeating;
        for (int leaf = 0; leaf < file.num_columns(); ++leaf) {
            ::parquet::ColumnDescriptor const& type = *file.schema()->Column(leaf);
            if (type.physical_type() == ::parquet::Type::BYTE_ARRAY && type.max_repetition_level() == 0 &&
                file.schema()->GetColumnRoot(leaf)->is_primitive())
                repeating.push_back(leaf);
        }
        for (int i = 0; i < file.num_row_groups(); ++i) {
            auto const group = file.RowGroup(i);
            if (groups_.emplace_back(group->num_rows()) < 0) input_->guard.refuse("a row group has a negative size");
            if (group->num_rows() == 0) continue;
            std::int64_t const row_bytes = std::max<std::int64_t>(group->total_byte_size() / group->num_rows(), 1);
            batch_rows_ = std::clamp<std::int64_t>(batch_bytes / row_bytes, 1, batch_rows_);
            std::erase_if(repeating, [&](int leaf) { return !has_small_dictionary(*group->ColumnChunk(leaf)); });
        }
        ::parquet::ArrowReaderProperties made(false);
        made.set_pre_buffer(false);
        made.set_batch_size(batch_rows_);
        // As nanoseconds, the years before 1678 and after 2261 would wrap around.
        made.set_coerce_int96_timestamp_unit(::arrow::TimeUnit::MICRO);
        for (int const leaf : repeating) made.set_read_dictionary(leaf, true);
        return made;
    }

    static void add_leaves(::parquet::arrow::SchemaField const& field, std::vector<int>& leaves) {
        if (field.is_leaf()) leaves.push_back(field.column_index);
        for (auto const& child : field.children) add_leaves(child, leaves);
    }

    cursor open(std::size_t group, std::size_t field) const {
        std::vector<int> leaves;
        add_leaves(reader_->manifest().schema_fields[field], leaves);
        return input_->guard.take(reader_->GetRecordBatchReader({static_cast<int>(group)}, leaves));
    }

    std::shared_ptr<parquet_input> input_;
    std::unique_ptr<::parquet::arrow::FileReader> reader_;
    arrow_schema columns_;
    std::vector<std::int64_t> groups_;
    std::int64_t batch_rows_ = 32 << 10;
};

} // namespace penstock::detail

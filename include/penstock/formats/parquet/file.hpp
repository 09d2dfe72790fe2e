#pragma once

#include <penstock/formats/arrow/decoder.hpp>
#include <penstock/formats/parquet/pool.hpp>
#include <penstock/formats/parquet/streams.hpp>

#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

namespace penstock::detail {

/// One opened Parquet file, whose columns can be read batch by batch, each on any thread.
class parquet_file {
public:
    /// A dictionary that batches share, so that it is checked and unpacked once, and stays in the cache.
    struct dictionary : arrow_dictionaries {
        std::shared_ptr<::arrow::Array> values;
        arrow_array exported;
    };

    /// Where one column of one row group has got to.
    struct cursor {
        std::unique_ptr<::arrow::RecordBatchReader> values;
        std::unique_ptr<::arrow::RecordBatchReader> nanoseconds; ///< Only of a column with INT96.
        std::shared_ptr<dictionary> words{};
    };

    parquet_file(input from, std::shared_ptr<parquet_pool> pool)
        : pool_(std::move(pool)), input_(std::make_shared<parquet_input>(std::move(from))) {
        input_->guard.calling([&] {
            ::parquet::ReaderProperties pages(pool_.get());
            pages.enable_buffered_stream();
            pages.set_buffer_size(64 << 10);
            pages.set_page_checksum_verification(true);
            auto file = ::parquet::ParquetFileReader::Open(input_, pages);
            auto const footer = file->metadata();
            ::parquet::ArrowReaderProperties arrays = survey(*footer);
            // As nanoseconds, the years of INT96 would wrap around, and as microseconds its last digits are cut off.
            // So it is read as both.
            if (std::ranges::any_of(std::views::iota(0, footer->num_columns()),
                                    [&](int leaf) { return is_int96(*footer, leaf); }))
                in_nanoseconds_ = input_->guard.take(::parquet::arrow::FileReader::Make(
                    pool_.get(), ::parquet::ParquetFileReader::Open(input_, pages, footer), arrays));
            arrays.set_coerce_int96_timestamp_unit(::arrow::TimeUnit::MICRO);
            reader_ = input_->guard.take(::parquet::arrow::FileReader::Make(pool_.get(), std::move(file), arrays));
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
                if (!at.values) at = open(group, field);
                while (count > 0) {
                    std::shared_ptr<::arrow::RecordBatch> const batch = guard.take(at.values->Next());
                    if (!batch || batch->num_columns() != 1 || batch->num_rows() > count)
                        guard.refuse("a column does not have the rows of its row group");
                    if (at.nanoseconds) {
                        auto const twin = guard.take(at.nanoseconds->Next());
                        if (!twin || twin->num_rows() != batch->num_rows()) guard.refuse("a column has changed");
                        add_nanoseconds(*batch->column_data(0), *twin->column_data(0));
                    }
                    arrow_array& kept = out.owned.emplace_back();
                    guard.check(::arrow::ExportRecordBatch(*batch, kept.get()));
                    bool const shares =
                        out.chunks.empty() && kept->length == count && kept->children[0]->dictionary != nullptr;
                    out.chunks.push_back(
                        {kept->children[0], 0, kept->length, shares ? shared_dictionary(at, *batch, out) : nullptr});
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

    static bool is_int96(::parquet::FileMetaData const& file, int leaf) {
        return file.schema()->Column(leaf)->physical_type() == ::parquet::Type::INT96;
    }

    /// See `arrow_unpacker::check_nanoseconds`.
    static void add_nanoseconds(::arrow::ArrayData& to, ::arrow::ArrayData const& twin) {
        if (to.type->id() == ::arrow::Type::TIMESTAMP && !to.type->Equals(*twin.type))
            to.buffers.push_back(twin.buffers[1]);
        for (std::size_t i = 0; i < to.child_data.size(); ++i) add_nanoseconds(*to.child_data[i], *twin.child_data[i]);
    }

    /// Arrow gives each batch a copy of its column's dictionary. This gives the one to use in its place.
    ArrowArray* shared_dictionary(cursor& at, ::arrow::RecordBatch const& batch, arrow_rows::field& out) const {
        auto const values = ::arrow::MakeArray(batch.column_data(0)->dictionary);
        if (!at.words || !at.words->values->Equals(*values)) {
            at.words = std::make_shared<dictionary>();
            at.words->values = values;
            input_->guard.check(::arrow::ExportArray(*values, at.words->exported.get()));
        }
        out.dictionaries = at.words;
        return at.words->exported.get();
    }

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
        auto const open_in = [&](::parquet::arrow::FileReader& file) {
            return input_->guard.take(file.GetRecordBatchReader({static_cast<int>(group)}, leaves));
        };
        auto const footer = reader_->parquet_reader()->metadata();
        bool const has_int96 = std::ranges::any_of(leaves, [&](int leaf) { return is_int96(*footer, leaf); });
        return {open_in(*reader_), has_int96 ? open_in(*in_nanoseconds_) : nullptr};
    }

    std::shared_ptr<parquet_pool> pool_;
    std::shared_ptr<parquet_input> input_;
    std::unique_ptr<::parquet::arrow::FileReader> reader_;
    std::unique_ptr<::parquet::arrow::FileReader> in_nanoseconds_;
    arrow_schema columns_;
    std::vector<std::int64_t> groups_;
    std::int64_t batch_rows_ = 64 << 10;
};

} // namespace penstock::detail

#pragma once

#include <penstock/formats/arrow/writer.hpp>
#include <penstock/formats/parquet/options.hpp>
#include <penstock/formats/parquet/streams.hpp>
#include <penstock/io/place.hpp>

#include <arrow/c/bridge.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>
#include <parquet/properties.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

namespace penstock::detail {

class parquet_writer final : public arrow_writer {
public:
    parquet_writer(place const& where, parquet_options const& options, write_context const& run)
        : out_(std::make_shared<parquet_output>(where.write(run), where.name())) {
        if (options.row_group_rows == 0) fail(cause::usage, "{}: .row_group_rows cannot be 0", where.name());
        constexpr ::arrow::Compression::type codecs[] = {
            ::arrow::Compression::UNCOMPRESSED, ::arrow::Compression::SNAPPY, ::arrow::Compression::GZIP,
            ::arrow::Compression::ZSTD,         ::arrow::Compression::LZ4,    ::arrow::Compression::BROTLI};
        ::arrow::Compression::type const codec = codecs[static_cast<std::size_t>(options.compression)];
        int const level = options.compression_level.value_or(::arrow::util::kUseDefaultCompressionLevel);
        // A codec that is missing or has no levels shows now, and not once a row group has been read.
        out_->guard.check(::arrow::util::Codec::Create(codec, level).status());
        ::parquet::WriterProperties::Builder wanted;
        wanted.compression(codec)->enable_page_checksum()->max_row_group_length(
            static_cast<std::int64_t>(std::min<std::size_t>(options.row_group_rows, INT32_MAX)));
        if (options.compression_level) wanted.compression_level(level);
        properties_ = wanted.build();
    }
    parquet_writer(parquet_writer const&) = delete;
    parquet_writer& operator=(parquet_writer const&) = delete;

    // Arrow's writer adds a footer as it goes, which on standard output would make half a table look whole.
    ~parquet_writer() override { out_->bytes.reset(); }

private:
    static constexpr std::size_t group_bytes = 128 << 20;

    void open_batches(schema const& columns) override {
        parquet_guard& guard = out_->guard;
        columns_ = guard.take(::arrow::ImportSchema(export_arrow_schema(columns).get()));
        guard.calling([&] {
            file_ = guard.take(
                ::parquet::arrow::FileWriter::Open(*columns_, ::arrow::default_memory_pool(), out_, properties_));
        });
    }

    void put_batch(arrow_array batch, std::size_t bytes) override {
        parquet_guard& guard = out_->guard;
        if (columns_->num_fields() == 0) guard.refuse("the rows have no columns");
        auto const rows = guard.take(::arrow::ImportRecordBatch(batch.get(), columns_));
        std::int64_t const most = properties_->max_row_group_length();
        guard.calling([&] {
            if (held_bytes_ >= group_bytes && std::exchange(held_rows_, 0) > 0) {
                guard.check(file_->NewBufferedRowGroup());
                held_bytes_ = 0;
            }
            guard.check(file_->WriteRecordBatch(*rows));
        });
        held_rows_ += rows->num_rows();
        held_bytes_ = (held_rows_ >= most ? 0 : held_bytes_) + bytes;
        held_rows_ %= most;
    }

    void close_batches() override {
        out_->guard.calling([&] { out_->guard.check(file_->Close()); });
        out_->bytes->finish();
    }

    std::shared_ptr<parquet_output> out_;
    std::shared_ptr<::parquet::WriterProperties> properties_;
    std::shared_ptr<::arrow::Schema> columns_;
    std::unique_ptr<::parquet::arrow::FileWriter> file_;
    std::int64_t held_rows_ = 0; ///< Of the row group that is being filled.
    std::size_t held_bytes_ = 0;
};

} // namespace penstock::detail

#pragma once

#include <penstock/formats/arrow/writer.hpp>
#include <penstock/formats/parquet/options.hpp>
#include <penstock/formats/parquet/pool.hpp>
#include <penstock/formats/parquet/row_group.hpp>
#include <penstock/io/place.hpp>

#include <arrow/c/bridge.h>
#include <arrow/util/compression.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <string_view>
#include <utility>

namespace penstock::detail {

/// Encodes as many row groups at once as the run has threads, and writes them in order. The footer comes last, so
/// half a table never looks whole.
class parquet_writer final : public arrow_writer {
public:
    parquet_writer(place const& where, parquet_options const& options, write_context const& run)
        : out_(where.write(run)), guard_(where.name(), cause::usage, "cannot be written as Parquet") {
        if (options.row_group_rows == 0) fail(cause::usage, "{}: .row_group_rows cannot be 0", where.name());
        constexpr ::arrow::Compression::type codecs[] = {
            ::arrow::Compression::UNCOMPRESSED, ::arrow::Compression::SNAPPY, ::arrow::Compression::GZIP,
            ::arrow::Compression::ZSTD,         ::arrow::Compression::LZ4,    ::arrow::Compression::BROTLI};
        ::arrow::Compression::type const codec = codecs[static_cast<std::size_t>(options.compression)];
        int const level = options.compression_level.value_or(::arrow::util::kUseDefaultCompressionLevel);
        // A codec that is missing or has no levels shows now, and not once a row group has been read.
        guard_.check(::arrow::util::Codec::Create(codec, level).status());
        ::parquet::WriterProperties::Builder wanted;
        wanted.compression(codec)->enable_page_checksum()->disable_write_page_index()->memory_pool(&pool_);
        wanted.max_row_group_length(
            static_cast<std::int64_t>(std::min<std::size_t>(options.row_group_rows, INT32_MAX)));
        if (options.compression_level) wanted.compression_level(level);
        terms_.properties = wanted.build();
    }

    void append(morsel& piece) override {
        threads_ = std::max(threads_, piece.worker + 1);
        arrow_writer::append(piece);
    }

private:
    static constexpr std::size_t group_bytes = 128 << 20;

    struct encoding {
        std::future<parquet_row_group> group;
        std::size_t bytes;
    };

    void open_batches(schema const& columns) override {
        terms_.columns = guard_.take(::arrow::ImportSchema(export_arrow_schema(columns).get()));
        footer_ = parquet_row_group(terms_, {}).place(0, pages_);
        write("PAR1");
    }

    void put_batch(arrow_array batch, std::size_t bytes) override {
        if (terms_.columns->num_fields() == 0) guard_.refuse("the rows have no columns");
        auto const rows = guard_.take(::arrow::ImportRecordBatch(batch.get(), terms_.columns));
        std::int64_t const most = terms_.properties->max_row_group_length();
        std::size_t const row_bytes = bytes / static_cast<std::size_t>(rows->num_rows());
        for (std::int64_t first = 0; first < rows->num_rows();) {
            std::int64_t const count = std::min(rows->num_rows() - first, most - held_rows_);
            held_.push_back(rows->Slice(first, count));
            first += count;
            held_rows_ += count;
            held_bytes_ += static_cast<std::size_t>(count) * row_bytes;
            if (held_rows_ == most || held_bytes_ >= group_bytes) end_group(threads_ > 1);
        }
    }

    void close_batches() override {
        if (!held_.empty()) end_group(false);
        while (!encodings_.empty()) write_oldest();
        parquet_output end;
        guard_.calling([&] { ::parquet::WriteFileMetaData(*footer_, &end); });
        write(end.bytes.text());
        out_->finish();
    }

    void end_group(bool on_own_thread) {
        auto encode = [this, rows = std::exchange(held_, {})]() mutable {
            return parquet_row_group(terms_, std::move(rows));
        };
        auto const how = on_own_thread ? std::launch::async : std::launch::deferred;
        encodings_.push_back({std::async(how, std::move(encode)), held_bytes_});
        if (!on_own_thread) encodings_.back().group.wait();
        encoding_bytes_ += std::exchange(held_bytes_, 0);
        held_rows_ = 0;
        while (encodings_.size() > (on_own_thread ? threads_ : 0) || encoding_bytes_ > 2 * group_bytes) write_oldest();
    }

    void write_oldest() {
        encoding oldest = std::move(encodings_.front());
        encodings_.pop_front();
        encoding_bytes_ -= oldest.bytes;
        auto const description = oldest.group.get().place(size_, pages_);
        guard_.calling([&] { footer_->AppendRowGroups(*description); });
        write(pages_.text());
    }

    void write(std::string_view bytes) {
        out_->write(bytes);
        size_ += std::ssize(bytes);
    }

    std::shared_ptr<byte_writer> out_;
    parquet_guard guard_;
    parquet_pool pool_;
    parquet_terms terms_{guard_, pool_};
    std::shared_ptr<::parquet::FileMetaData> footer_;
    buffer<char> pages_;
    std::int64_t size_ = 0;
    std::size_t threads_ = 1;
    parquet_row_group::batches held_; ///< The row group that is being filled.
    std::int64_t held_rows_ = 0;
    std::size_t held_bytes_ = 0;
    std::size_t encoding_bytes_ = 0;
    std::deque<encoding> encodings_; ///< Last, since it waits for threads that use the rest.
};

} // namespace penstock::detail

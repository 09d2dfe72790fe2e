#pragma once

#include <penstock/engine/reader.hpp>
#include <penstock/formats/arrow/decoder.hpp>
#include <penstock/formats/parquet/batches.hpp>
#include <penstock/formats/parquet/file.hpp>
#include <penstock/formats/parquet/options.hpp>
#include <penstock/io/place.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace penstock::detail {

/// Morsels are cut by a file's footer alone, so that its pages can be decoded on all threads.
class parquet_reader final : public reader {
public:
    parquet_reader(place const& where, parquet_options options, read_context const& run)
        : options_(std::move(options)), run_(run), inputs_(where.read(run.stop)) {}

    bool claim(morsel& piece) override {
        workers_ = std::max(workers_, piece.worker + 1);
        bool const has_rows = (batch_ && cut_.first + cut_.count < batch_->rows.size) || next_batch();
        if (file_) piece.labels = file_->decoder.labels();
        if (!has_rows) return false;
        cut_.advance(std::min(file_->decoder.rows_per_morsel(), batch_->rows.size - cut_.first - cut_.count));
        piece.memory.hold(std::make_shared<holding>(holding{file_, batch_}));
        piece.local<claimed>(this) = {file_.get(), batch_.get(), cut_};
        return true;
    }

    void decode(morsel& piece) override {
        auto& state = piece.local<claimed>(this);
        state.file->batches.complete(*state.batch);
        state.file->decoder.decode(piece, state.batch->rows, state.cut);
    }

private:
    struct opened {
        parquet_file file;
        arrow_decoder decoder;
        parquet_batches batches;

        opened(input from, parquet_reader const& by)
            : file(std::move(from), by.pool_),
              decoder(file.columns(), by.cut_.source, by.run_, conversion_options::from(by.options_),
                      provenance_columns::from(by.options_), by.file_ ? &by.file_->decoder : nullptr),
              batches(file, decoder.fields()) {}
    };

    /// A batch's cursors point into the file, so it goes first.
    struct holding {
        std::shared_ptr<opened> file;
        std::shared_ptr<parquet_batches::batch> batch;
    };

    struct claimed {
        opened* file = nullptr;
        parquet_batches::batch* batch = nullptr;
        arrow_cut cut;
    };

    bool next_batch() {
        cut_.start_batch();
        for (batch_.reset(); !file_ || !(batch_ = file_->batches.next(2 * workers_));) {
            run_.stop.check();
            std::optional<input> found = inputs_();
            if (!found) return false;
            cut_ = {};
            cut_.source = found->name;
            file_ = std::make_shared<opened>(std::move(*found), *this);
        }
        if (cut_.rows_before == 0 && file_->decoder.wants_evidence()) {
            file_->batches.complete(*batch_);
            file_->decoder.observe(batch_->rows, cut_.source);
        }
        return true;
    }

    parquet_options options_;
    read_context run_;
    input_series inputs_;
    std::shared_ptr<parquet_pool> pool_ = std::make_shared<parquet_pool>();
    std::shared_ptr<opened> file_;
    std::shared_ptr<parquet_batches::batch> batch_;
    arrow_cut cut_;
    std::size_t workers_ = 1;
};

} // namespace penstock::detail

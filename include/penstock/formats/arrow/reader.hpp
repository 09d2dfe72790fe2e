#pragma once

#include <penstock/engine/policy.hpp>
#include <penstock/engine/reader.hpp>
#include <penstock/formats/arrow/decoder.hpp>
#include <penstock/formats/arrow/table.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock {

/// The options about spelling apply where the input has text and the row type has something else.
struct arrow_options {
    std::optional<bad_row_policy> bad_rows{}; ///< Overrides the run's policy for this source.
    penstock::clock_change clock_change = penstock::clock_change::refuse;
    std::vector<column_options> columns{}; ///< A nested column goes by its dotted name, such as "items.price".
    std::string date_format{};
    penstock::date_order date_order = penstock::date_order::infer;
    char decimal_mark = 0;
    std::string name = "arrow"; ///< Stands for the input in plans, messages and rejects.
    std::vector<std::string> null_tokens{};
    std::string timezone{}; ///< Of timestamps without one that are declared as instants.
};

namespace detail {

/// Takes a stream's batches in turn, and decodes their parts on all threads.
class arrow_reader final : public reader {
public:
    arrow_reader(arrow_stream from, arrow_options const& options, read_context const& run)
        : name_(options.name), stop_(run.stop), stream_(std::move(from), name_),
          decoder_(*stream_.describe(), name_, run, conversion_options::from(options)) {
        cut_.source = name_;
    }

    bool claim(morsel& piece) override {
        piece.labels = decoder_.labels();
        if ((!rows_ || cut_.first + cut_.count == rows_->size) && !fetch()) return false;
        cut_.advance(std::min(decoder_.rows_per_morsel(), rows_->size - cut_.first - cut_.count));
        piece.memory.hold(rows_);
        piece.local<claimed>(this) = {rows_.get(), cut_};
        return true;
    }

    void decode(morsel& piece) override {
        auto& state = piece.local<claimed>(this);
        decoder_.decode(piece, *state.rows, state.cut);
    }

private:
    struct claimed {
        arrow_rows* rows = nullptr;
        arrow_cut cut;
    };

    bool fetch() {
        // The same rows settle how text is read, however the input is cut into batches.
        bool const observes = !rows_ && decoder_.wants_evidence();
        auto const wanted = static_cast<std::int64_t>(observes ? evidence_rows : 1);
        rows_ = std::make_shared<arrow_rows>(decoder_.fields().size());
        cut_.start_batch();
        while (rows_->size < wanted) {
            stop_.check();
            arrow_array batch = stream_.next();
            if (!batch) break;
            add(std::move(batch));
        }
        if (observes) decoder_.observe(*rows_, name_);
        return rows_->size > 0;
    }

    void add(arrow_array batch) {
        if (batch->length < 0 || batch->offset < 0 || batch->n_children != std::ssize(rows_->fields))
            fail(cause::data, "{}: a batch does not have the columns of its stream", name_);
        if (batch->length == 0) return;
        if (batch->null_count != 0 && batch->n_buffers > 0 && batch->buffers[0] != nullptr)
            for (std::int64_t row = 0; row < batch->length; ++row)
                if (!bit_at(batch->buffers[0], batch->offset + row))
                    fail(cause::data, "{}:{}: the whole row is null, which a table cannot have", name_,
                         cut_.rows_before + rows_->size + row + 1);
        for (std::size_t i = 0; i < rows_->fields.size(); ++i)
            rows_->fields[i].chunks.push_back({batch->children[i], batch->offset, batch->length});
        rows_->size += batch->length;
        rows_->batches.push_back(std::move(batch));
    }

    std::string name_;
    cancellation stop_;
    arrow_consumer stream_;
    arrow_decoder decoder_;
    std::shared_ptr<arrow_rows> rows_;
    arrow_cut cut_;
};

} // namespace detail

/// Arrow batches as a source.
class arrow_source {
public:
    arrow_source(std::function<arrow_stream()> open, arrow_options options)
        : open_(std::move(open)), options_(std::move(options)) {}

    std::string describe() const { return options_.name; }
    std::optional<bad_row_policy> bad_rows() const { return options_.bad_rows; }
    std::unique_ptr<reader> open(read_context const& run) const {
        return std::make_unique<detail::arrow_reader>(open_(), options_, run);
    }

private:
    std::function<arrow_stream()> open_;
    arrow_options options_;
};

/// The stream that `open` gives for each run. It is read on any thread, one call at a time.
inline arrow_source from_arrow(std::function<arrow_stream()> open, arrow_options options = {}) {
    return {std::move(open), std::move(options)};
}

/// A stream that one run can read.
inline arrow_source from_arrow(arrow_stream once, arrow_options options = {}) {
    auto const kept = std::make_shared<std::pair<std::mutex, arrow_stream>>();
    kept->second = std::move(once);
    auto const take = [kept] {
        std::scoped_lock const lock(kept->first);
        return std::move(kept->second);
    };
    return {take, std::move(options)};
}

/// A table in memory, which any number of runs can read.
inline arrow_source from_arrow(arrow_table table, arrow_options options = {}) {
    return {[table = std::move(table)] { return table.stream(); }, std::move(options)};
}

} // namespace penstock

#pragma once

#include <penstock/connectors/http/place.hpp>
#include <penstock/engine/writer.hpp>
#include <penstock/formats/format.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace penstock {
namespace detail {

class batch_place final : public place_kind {
public:
    explicit batch_place(std::shared_ptr<pending_posts> posts) : posts_(std::move(posts)) {}

    std::string name() const override { return posts_->name(); }
    std::shared_ptr<byte_writer> write(write_context const& run) const override {
        posts_->set_format(run.format);
        return posts_;
    }

private:
    std::shared_ptr<pending_posts> posts_;
};

/// Gives each batch a writer of its own, so that it is a whole document. Where batches begin is known only in input
/// order, so they are encoded there.
class batch_writer final : public writer {
public:
    batch_writer(std::shared_ptr<pending_posts> posts, any_sink format, std::size_t size, write_context const& run)
        : posts_(std::move(posts)), format_(std::move(format)), size_(size), run_(run), document_(format_.open(run)) {}

    void begin(schema const& columns) override { columns_ = &columns; }

    void append(morsel& piece) override {
        for (std::size_t first = 0, count = 0; first < piece.rows.size(); first += count) {
            if (filled_ == 0) start_document();
            count = std::min(size_ - filled_, piece.rows.size() - first);
            add_rows(piece, first, count);
            filled_ += count;
            if (filled_ == size_) finish();
        }
    }

    void finish() override {
        if (std::exchange(filled_, 0) == 0) return;
        document_->finish();
        document_.reset();
        posts_->end_document();
    }

private:
    void start_document() {
        if (!document_) document_ = format_.open(run_);
        document_->begin(*columns_);
        part_ = std::make_unique<morsel>();
    }

    void add_rows(morsel& piece, std::size_t first, std::size_t count) {
        part_->reset(0, {}, false);
        part_->worker = piece.worker;
        part_->rows.width = piece.rows.width;
        part_->rows.cells.append(piece.rows[first], count * piece.rows.width);
        part_->rows.records.append(&piece.rows.records[first], count);
        try {
            document_->encode(*part_);
            if (!part_->halt) document_->append(*part_);
        } catch (...) {
            piece.current = part_->current;
            throw;
        }
        if (auto const& halt = part_->halt) {
            piece.current = halt->record;
            std::rethrow_exception(halt->problem);
        }
    }

    std::shared_ptr<pending_posts> posts_;
    any_sink format_;
    std::size_t size_;
    write_context run_;
    std::unique_ptr<writer> document_;
    schema const* columns_ = nullptr;
    std::size_t filled_ = 0;
    std::unique_ptr<morsel> part_;
};

struct batch_sink {
    std::size_t size;
    std::function<any_sink(place)> format_at;
    http target;

    std::string describe() const { return fmt::format("{} in batches of {}", format_at(target).describe(), size); }

    std::unique_ptr<writer> open(write_context const& run) const {
        if (size == 0) fail(cause::usage, "{}: a batch has at least one row", target.name());
        auto const posts = std::make_shared<pending_posts>(target.endpoint(), true, run.outputs.stop());
        run.outputs.add(posts);
        return std::make_unique<batch_writer>(posts, format_at(batch_place(posts)), size, run);
    }
};

} // namespace detail

/// A sink that posts each `size` rows as a whole document of `format`, in order, after the run has committed.
template <class Traits>
detail::batch_sink batches(std::size_t size, format_alone<Traits> format, http target) {
    return {size, [format = std::move(format)](place where) { return any_sink(format.at(std::move(where))); },
            std::move(target)};
}

} // namespace penstock

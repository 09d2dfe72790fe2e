#pragma once

#include <penstock/connectors/script/options.hpp>
#include <penstock/engine/writer.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

// What one process gets is a whole document in the script's format, with any header.
namespace penstock::detail {

/// Takes the bytes of one document after another.
class document_target : public byte_writer {
public:
    /// `name` says which rows the document holds.
    virtual void end_document(std::string const& name) = 0;
};

/// Writes all rows as one document.
class document_writer final : public writer {
public:
    document_writer(script_terms const& terms, std::shared_ptr<document_target> const& target)
        : name_(terms.name), target_(target), format_(terms.send.at(target_place(name_, target))),
          inner_(format_.open({outputs_})) {}

    void begin(schema const& columns) override { inner_->begin(columns); }
    void encode(morsel& piece) override { inner_->encode(piece); }
    void append(morsel& piece) override { inner_->append(piece); }
    void finish() override { finish_as(name_); }

    void finish_as(std::string const& name) {
        inner_->finish();
        outputs_.prepare();
        outputs_.commit();
        target_->end_document(name);
    }

private:
    struct target_place final : place_kind {
        std::string shown;
        std::shared_ptr<byte_writer> target;

        target_place(std::string name, std::shared_ptr<byte_writer> to)
            : shown(std::move(name)), target(std::move(to)) {}
        std::string name() const override { return shown; }
        std::shared_ptr<byte_writer> write(write_context const&) const override { return target; }
    };

    std::string name_;
    std::shared_ptr<document_target> target_;
    transaction outputs_;
    any_sink format_;
    std::unique_ptr<writer> inner_;
};

/// Writes a document for each `rows_per_process` rows, wherever morsels end.
class splitting_writer final : public writer {
public:
    splitting_writer(script_terms terms, std::shared_ptr<document_target> target)
        : terms_(std::move(terms)), target_(std::move(target)) {}

    void begin(schema const& columns) override { columns_ = &columns; }

    void append(morsel& piece) override {
        for (std::size_t row = 0; row < piece.rows.size();) {
            std::size_t const count = std::min(piece.rows.size() - row, terms_.options.rows_per_process - rows_);
            if (!add(piece, row, count)) return;
            row += count;
            rows_ += count;
            if (rows_ == terms_.options.rows_per_process) finish();
        }
    }

    void finish() override {
        if (!open_) return;
        std::uint64_t const first = sent_ + 1;
        sent_ += std::exchange(rows_, 0);
        open_->out.finish_as(first == sent_ ? fmt::format("{} on row {}", terms_.name, first)
                                            : fmt::format("{} on rows {} to {}", terms_.name, first, sent_));
        open_.reset();
    }

private:
    struct document {
        document_writer out;
        morsel part;
        std::uint64_t parts = 0;

        document(script_terms const& terms, std::shared_ptr<document_target> const& target) : out(terms, target) {}
    };

    bool add(morsel& piece, std::size_t first, std::size_t count) {
        if (!open_) {
            open_ = std::make_unique<document>(terms_, target_);
            open_->out.begin(*columns_);
        }
        morsel& part = open_->part;
        part.reset(open_->parts++, {}, false);
        part.rows.reset(piece.rows.width);
        part.rows.cells.append(piece.rows[first], count * piece.rows.width);
        part.rows.records.append(&piece.rows.records[first], count);
        try {
            open_->out.encode(part);
            if (!part.failed()) open_->out.append(part);
        } catch (...) {
            part.fail_at(part.current, std::current_exception());
        }
        if (part.halt) piece.fail_at(part.halt->record, part.halt->problem);
        return !part.halt;
    }

    script_terms terms_;
    std::shared_ptr<document_target> target_;
    schema const* columns_ = nullptr;
    std::unique_ptr<document> open_;
    std::size_t rows_ = 0;   ///< In the open document.
    std::uint64_t sent_ = 0; ///< In those before it.
};

inline std::unique_ptr<writer> write_documents(script_terms const& terms,
                                               std::shared_ptr<document_target> const& target) {
    if (terms.options.rows_per_process == 0) return std::make_unique<document_writer>(terms, target);
    return std::make_unique<splitting_writer>(terms, target);
}

} // namespace penstock::detail

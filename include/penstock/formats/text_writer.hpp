#pragma once

#include <penstock/engine/writer.hpp>
#include <penstock/value/utf8_check.hpp>
#include <penstock/value/write_text.hpp>

#include <memory>
#include <utility>

namespace penstock::detail {

/// A writer of a text format: morsels become bytes on all threads, which go out in order.
class text_writer : public writer {
public:
    explicit text_writer(std::shared_ptr<byte_writer> out) : out_(std::move(out)) {}

    void begin(schema const& columns) final {
        columns_ = &columns;
        buffer<char> bytes;
        open_text(bytes);
        out_->write(bytes.text());
    }

    void encode(morsel& piece) final {
        auto& bytes = piece.local<buffer<char>>(this);
        bytes.clear();
        encode_rows(piece, bytes);
        if (find_invalid_utf8(bytes.text()) != nowhere) refuse_invalid_text(piece);
    }

    void append(morsel& piece) final {
        out_->write(
            piece.local<buffer<char>>(this).text().substr(std::exchange(has_rows_, true) ? 0 : separator_size()));
    }

    void finish() final {
        buffer<char> bytes;
        close_text(bytes);
        out_->write(bytes.text());
        out_->finish();
    }

protected:
    schema const& columns() const { return *columns_; }

    /// What comes before the rows. It is called once, before all else.
    virtual void open_text(buffer<char>& /*bytes*/) {}
    /// Any number of threads at once.
    virtual void encode_rows(morsel& piece, buffer<char>& bytes) const = 0;
    /// If each row starts with a separator, its size; the first row goes out without it.
    virtual std::size_t separator_size() const { return 0; }
    virtual void close_text(buffer<char>& /*bytes*/) {}

private:
    void refuse_invalid_text(morsel& piece) const {
        for (std::size_t row = 0; row < piece.rows.size(); ++row) {
            for (std::size_t i = 0; i < piece.rows.width; ++i) {
                if (find_invalid_utf8(text_of(piece.rows[row][i], columns()[i])) == nowhere) continue;
                piece.current = piece.rows.records[row];
                fail(cause::data, "column {}: the text is not UTF-8; binary data belongs in ps::bytes",
                     excerpt(columns()[i].name));
            }
        }
    }

    std::shared_ptr<byte_writer> out_;
    schema const* columns_ = nullptr;
    bool has_rows_ = false;
};

} // namespace penstock::detail

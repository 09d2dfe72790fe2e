#pragma once

#include <penstock/stages/print.hpp>
#include <penstock/value/utf8.hpp>
#include <penstock/value/write_text.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

class table_printer final : public writer {
public:
    table_printer(std::shared_ptr<byte_writer> out, std::size_t max_rows) : out_(std::move(out)), max_rows_(max_rows) {}

    void begin(schema const& columns) override {
        columns_ = &columns;
        widths_.assign(columns.size(), 0);
        for (column const& each : columns) add(each.name);
    }

    void append(morsel& piece) override {
        for (std::size_t row = 0; row < piece.rows.size() && rows_ + row < max_rows_; ++row)
            for (std::size_t i = 0; i < widths_.size(); ++i) add(text_of(piece.rows[row][i], (*columns_)[i], "null"));
        rows_ += piece.rows.size();
    }

    void finish() override {
        std::vector<std::string> rules;
        rules.reserve(widths_.size());
        for (std::size_t const width : widths_) rules.emplace_back(width, '-');
        std::string text;
        for (std::size_t first = 0; first < cells_.size(); first += widths_.size())
            text += line(&cells_[first]) + (first == 0 ? line(rules.data()) : "");
        if (rows_ > max_rows_) text += fmt::format("... and {} more\n", rows_ - max_rows_);
        out_->write(text);
        out_->finish();
    }

private:
    /// The columns that the text takes on a terminal, as fmt reckons them when it pads.
    static std::size_t width_on_screen(std::string_view text) {
        std::size_t const field = 2 * text.size() + 1;
        return field + text.size() - fmt::formatted_size("{:{}}", text, field);
    }

    void add(std::string_view raw) {
        std::string text = spelt_out(raw);
        std::size_t& width = widths_[cells_.size() % widths_.size()];
        width = std::max(width, width_on_screen(text));
        cells_.push_back(std::move(text));
    }

    std::string line(std::string const* cells) const {
        std::string text;
        for (std::size_t i = 0; i < widths_.size(); ++i) {
            kind const type = (*columns_)[i].type;
            std::string const fill(widths_[i] - width_on_screen(cells[i]), ' ');
            text += (type >= kind::integer && type <= kind::decimal ? fill + cells[i] : cells[i] + fill) + "  ";
        }
        return text.erase(text.find_last_not_of(' ') + 1) + '\n';
    }

    std::shared_ptr<byte_writer> out_;
    std::size_t max_rows_;
    schema const* columns_ = nullptr;
    std::vector<std::string> cells_;
    std::vector<std::size_t> widths_;
    std::size_t rows_ = 0;
};

struct table_sink {
    print_options options;

    std::string describe() const { return "print"; }
    std::unique_ptr<writer> open(write_context const& run) const {
        return std::make_unique<table_printer>(options.to.write(run), options.max_rows);
    }
};

template <class>
any_sink printing_sink(print_options options) {
    return table_sink{std::move(options)};
}

} // namespace penstock::detail

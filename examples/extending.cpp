// A cell type, an aggregate, a stage, a source and a sink of your own.

#include <penstock/penstock.hpp>
#include <penstock/value/converter.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <iostream>
#include <memory>
#include <string>

namespace ps = penstock;
using ps::field;

enum class parity : std::uint8_t { even, odd };

template <>
struct ps::cell_type<parity> {
    static constexpr std::pair<std::string_view, parity> names[] = {{"even", parity::even}, {"odd", parity::odd}};
};

/// An aggregate: the bits that any value has.
struct any_bits {
    std::int64_t bits = 0;

    void add(std::int64_t value) { bits |= value; }
    void merge(any_bits const& other) { bits |= other.bits; }
    std::int64_t result() const { return bits; }
};

/// A stage: keeps every `step`-th row.
struct every {
    int step;

    template <class In>
    using output = In;
    static constexpr bool ordered = true;

    template <class In>
    int start() const {
        return 0;
    }
    template <class Row, class Next>
    ps::flow push(Row const& row, int& seen, Next& next) const {
        return seen++ % step == 0 ? next(row) : ps::flow::more;
    }
};

/// A source: the numbers from 0, made on all threads, in every declared column.
struct numbers {
    std::uint64_t count;

    class reader final : public ps::reader {
    public:
        reader(std::uint64_t count, ps::schema const& columns)
            : count_(count), columns_(columns.begin(), columns.end()) {}

        bool claim(ps::morsel& piece) override { return piece.number * step < count_; }

        void decode(ps::morsel& piece) override {
            std::uint64_t const first = piece.number * step;
            piece.rows.reset(columns_.size(), std::min(step, count_ - first));
            std::string why;
            for (std::uint32_t row = 0; row < piece.rows.size(); ++row) {
                auto const number = ps::cell::of(ps::kind::integer, static_cast<std::int64_t>(first + row));
                for (std::size_t i = 0; i < columns_.size(); ++i)
                    if (columns_[i].from_cell(number, piece.rows[row][i], piece.memory, why) != ps::verdict::good)
                        piece.reject_record(row, {columns_[i].path(), "type", "", why});
            }
        }

    private:
        static constexpr std::uint64_t step = 1000;
        std::uint64_t count_;
        std::vector<ps::converter> columns_;
    };

    std::string describe() const { return "numbers"; }
    std::unique_ptr<ps::reader> open(ps::read_context const& run) const {
        return std::make_unique<reader>(count, run.columns);
    }
};

/// A sink: one "name: value" line for each cell.
struct listing {
    class writer final : public ps::writer {
    public:
        void begin(ps::schema const& columns) override { columns_ = columns; }

        void append(ps::morsel& piece) override {
            for (std::size_t row = 0; row < piece.rows.size(); ++row)
                for (std::size_t i = 0; i < columns_.size(); ++i)
                    fmt::print("{}: {}\n", columns_[i].name, ps::any_cell(piece.rows[row][i], columns_[i]));
        }

    private:
        ps::schema columns_;
    };

    std::string describe() const { return "listing"; }
    std::unique_ptr<ps::writer> open(ps::write_context const&) const { return std::make_unique<writer>(); }
};

int main() try {
    auto const report = ps::extract<ps::row<field<"n", std::int64_t>>>(numbers{4096}) | every{3} |
                        ps::derive<"parity">(ps::if_else(ps::col<"n"> % 2 == 0, parity::even, parity::odd)) |
                        ps::group_by(ps::by<"parity">, ps::count, ps::aggregate<"n">(any_bits{})) |
                        ps::write(listing{});
    report.run();
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}

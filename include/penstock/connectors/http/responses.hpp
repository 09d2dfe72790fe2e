#pragma once

#include <penstock/connectors/http/place.hpp>
#include <penstock/schema/row.hpp>
#include <penstock/stages/extract.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace penstock {

/// One page of a source, whatever it holds.
using http_page = row<field<"page", std::int64_t>, field<"body", std::string>>;

namespace detail {

class response_reader final : public reader {
public:
    response_reader(http const& from, cancellation const& stop) : pages_(from.endpoint(), stop) {}

    bool claim(morsel& piece) override {
        std::optional<input> const page = pages_.next_input();
        if (!page) return false;
        std::size_t const size = page->bytes->size().value_or(0);
        char* const text = piece.memory.allocate(size);
        page->bytes->read_at(text, size, 0);
        piece.rows.reset(http_page::width, 1);
        piece.rows[0][0] = cell::of(kind::integer, static_cast<std::int64_t>(pages_.number()));
        piece.rows[0][1] = cell::of_text({text, size});
        return true;
    }

private:
    http_pages pages_;
};

struct response_source {
    http from;

    std::string describe() const { return fmt::format("responses({})", from.name()); }
    std::unique_ptr<reader> open(read_context const& run) const {
        return std::make_unique<response_reader>(from, run.stop);
    }
};

} // namespace detail

/// A pipeline with one row for each page, for a parser of your own in `expand`.
inline pipeline<http_page> responses(http from) { return extract<http_page>(detail::response_source{std::move(from)}); }

} // namespace penstock

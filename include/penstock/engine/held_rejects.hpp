#pragma once

#include <penstock/engine/morsel.hpp>
#include <penstock/engine/reject_log.hpp>
#include <penstock/io/scratch_file.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

/// The rejects of a stream that runs beside the one that feeds it. They wait on disk until that one has ended,
/// so that their order does not depend on timing.
class held_rejects {
public:
    /// Takes what `reject_log::add` would.
    void add(reject_log& log, incident const& event, std::string_view stage, location const& where,
             morsel const& piece) {
        std::optional<origin::framing> frame;
        if (log.terms()->options.originals && piece.origin != nullptr) frame = piece.origin->frame();
        origin::framing const around = frame.value_or(origin::framing{});
        texts const parts = {event.what.column, event.what.rule, event.what.value, event.what.message,
                             event.row,         stage,           where.source,     where.original,
                             around.before,     around.between,  around.after};
        entry head{&log, piece.number, where.line, event.record, frame ? 1U : 0U, {}};
        for (std::size_t i = 0; i < parts.size(); ++i) head.sizes[i] = parts[i].size();
        std::string bytes(reinterpret_cast<char const*>(&head), sizeof head);
        for (std::string_view const part : parts) bytes += part;
        if (!file_) file_.emplace();
        file_->write(bytes);
    }

    /// Gives all to their logs. `flush` is called after those of each morsel.
    template <class Flush>
    void release(Flush flush) {
        if (!file_) return;
        auto const bytes = std::move(*file_).reader();
        file_.reset();
        framed source;
        morsel piece;
        piece.origin = &source;
        for (std::uint64_t offset = 0; offset < bytes->size();) {
            auto const take = [&](char* into, std::size_t size) {
                bytes->read_at(into, size, std::exchange(offset, offset + size));
                return std::string_view(into, size);
            };
            entry head{};
            take(reinterpret_cast<char*>(&head), sizeof head);
            if (std::exchange(piece.number, head.morsel) != head.morsel) {
                flush();
                piece.memory.clear();
            }
            texts parts;
            for (std::size_t i = 0; i < parts.size(); ++i)
                parts[i] = take(piece.memory.allocate<char>(head.sizes[i] + 1), head.sizes[i]);
            auto const& [column, rule, value, message, row, stage, name, original, before, between, after] = parts;
            source.around = head.has_frame != 0 ? std::optional(origin::framing{before, between, after}) : std::nullopt;
            head.log->add({{column, rule, value, message}, 0, head.record, false, row}, stage,
                          {name, head.line, original}, piece);
        }
        flush();
    }

private:
    using texts = std::array<std::string_view, 11>;

    struct entry {
        reject_log* log;
        std::uint64_t morsel;
        std::int64_t line;
        std::uint32_t record;
        std::uint32_t has_frame;
        std::array<std::size_t, std::tuple_size_v<texts>> sizes;
    };

    struct framed final : origin {
        std::optional<framing> around;

        location locate(std::uint32_t) override { return {}; }
        std::optional<framing> frame() const override { return around; }
    };

    std::optional<scratch_file> file_;
};

} // namespace penstock::detail

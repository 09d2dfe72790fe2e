#pragma once

#include <penstock/engine/reader.hpp>
#include <penstock/formats/text_input.hpp>
#include <penstock/formats/xml/binding.hpp>
#include <penstock/formats/xml/decoder.hpp>
#include <penstock/formats/xml/parser.hpp>
#include <penstock/io/place.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>

namespace penstock::detail {

/// One thread at a time parses a morsel's records onto a tape, while the others turn tapes into rows.
class xml_reader final : public reader {
public:
    xml_reader(place const& where, xml_options options, read_context const& run)
        : options_(std::move(options)), block_size_(run.morsel_size), untyped_(run.is_untyped()) {
        options_.max_record_size = usable_record_limit(options_.max_record_size);
        if (!untyped_) columns_ = {run.columns, conversion_options::from(options_), provenance_columns::from(options_)};
        inputs_ = where.read(run.stop, options_.encoding);
    }

    bool claim(morsel& piece) override {
        auto& taken = piece.local<block>(this);
        bool const has_more = rest_.tape || parse_more(std::move(taken.tape));
        piece.labels =
            labels_ || !untyped_ ? labels_ : untyped_labels({}, kind::text, provenance_columns::from(options_));
        if (!has_more) return false;
        taken = rest_;
        taken.end = rest_.first = end_of_morsel();
        if (rest_.first == rest_.end) rest_ = {};
        else taken.damage.reset();
        return true;
    }

    void decode(morsel& piece) override {
        auto& taken = piece.local<block>(this);
        xml_tape const& tape = *taken.tape;
        piece.origin = &taken;
        piece.memory.trust(tape.text.text());
        xml_decoder(tape, piece, taken.from->columns, untyped_)
            .run({tape.records.begin() + taken.first, tape.records.begin() + taken.end});
        taken.from->columns.add_provenance(piece);
        if (taken.damage) piece.fail_before(static_cast<std::uint32_t>(taken.end - taken.first), *taken.damage);
    }

private:
    struct document {
        xml_parser parser;
        declared_columns columns;
        std::unique_ptr<xml_binding> binding;

        document(input source, xml_options const& options) : parser(std::move(source), options) {}
    };

    /// Some records of a tape.
    struct block final : origin {
        std::shared_ptr<xml_tape> tape;
        std::size_t first = 0;
        std::size_t end = 0;
        std::shared_ptr<document> from;
        std::optional<error> damage; ///< What ends the run after these records.

        std::optional<framing> frame() const override {
            if (from->parser.before.empty()) return std::nullopt;
            return framing{from->parser.before, "\n", from->parser.after};
        }
        location locate(std::uint32_t record) override {
            return {from->parser.name(), static_cast<std::int64_t>(tape->records[first + record].line),
                    frame() ? tape->original(first + record) : ""};
        }
    };

    /// Puts the next records into `rest_`, on the tape `used` if no other morsel has that. False at the end.
    bool parse_more(std::shared_ptr<xml_tape> used) {
        rest_.tape = used.use_count() == 1 ? std::move(used) : std::make_shared<xml_tape>();
        // An input without records says nothing about the columns of `untyped`.
        do {
            if (!current_) {
                std::optional<input> next = inputs_();
                if (!next) return false;
                current_ = std::make_shared<document>(std::move(*next), options_);
            }
            rest_.from = current_;
            fill(rest_);
        } while (rest_.tape->records.empty() && !rest_.damage);
        rest_.end = rest_.tape->records.size();
        if (rest_.damage) {
            current_.reset();
            inputs_ = [] { return std::optional<input>(); };
        }
        return true;
    }

    /// A sample, or a tape of short records in a wide table, is shared among several morsels.
    std::size_t end_of_morsel() const {
        auto const& records = rest_.tape->records;
        std::size_t const most_rows = block_size_ / (columns_.size() + 1) + 1;
        std::size_t const last = std::min(rest_.end, rest_.first + most_rows);
        std::size_t end = rest_.first;
        while (end < last && records[end].original_end - records[rest_.first].original_end <= 2 * block_size_) ++end;
        return end;
    }

    void fill(block& taken) {
        xml_tape& tape = *taken.tape;
        document& from = *taken.from;
        std::size_t const first_record = from.parser.records();
        std::size_t usable = 0;
        bool more = true;
        tape.clear();
        try {
            more = from.binding ? from.parser.read(tape, 1, block_size_) : read_sample(from.parser, tape);
        } catch (error const& problem) {
            taken.damage = problem;
        }
        try {
            bool const is_top = !from.binding;
            if (is_top) settle_columns(from);
            while (xml_path const* const path = from.binding->next()) {
                usable = is_top ? 0 : path->record - first_record;
                from.binding->bind_next(from.parser.name());
            }
            if (is_top) observe(tape, from.columns);
            usable = is_top ? 0 : tape.records.size();
            if (!more) check_whole(from);
            else if (is_top) require_columns(from, false);
        } catch (error const& problem) {
            if (!taken.damage) taken.damage = problem;
            tape.records.resize(usable);
        }
        if (!more) current_.reset();
    }

    bool read_sample(xml_parser& parser, xml_tape& tape) const {
        bool more = true;
        do more = parser.read(tape, 1, options_.sample_size);
        while (more && tape.weight() < options_.sample_size);
        return more;
    }

    void settle_columns(document& from) {
        from.parser.is_sampling = false;
        auto const provenance = provenance_columns::from(options_);
        if (untyped_ && !labels_ && from.parser.records() > 0) {
            labels_ = xml_labels(from.parser.outline, provenance, options_.max_columns, from.parser.name());
            columns_ = {*labels_, conversion_options::from(options_), provenance};
        }
        from.columns = columns_;
        from.binding = std::make_unique<xml_binding>(from.parser.outline, from.columns, untyped_);
    }

    static void observe(xml_tape const& tape, declared_columns& columns) {
        auto const observe_own_text = [&](converter& type, xml_node const& node) {
            if (type.wants_evidence() && type.type().name == xml_text_column) type.observe(tape.text_of(node));
        };
        for (xml_tape::record const& record : tape.records)
            for (std::size_t i = 0; i < columns.size(); ++i) observe_own_text(columns[i], tape.nodes[record.node]);
        for (xml_node const& node : tape.nodes) {
            for (converter* const role : node.path->roles) {
                if (role->wants_evidence()) role->observe(tape.text_of(node));
                for (converter& child : role->children()) observe_own_text(child, node);
            }
        }
    }

    void require_columns(document& from, bool at_end) const {
        xml_parser const& parser = from.parser;
        if (untyped_ || parser.records() == 0) return;
        try {
            from.binding->require_columns(
                at_end ? parser.name() : fmt::format("{}, up to record {}", parser.name(), parser.records()), at_end);
        } catch (error const& problem) {
            auto const repeated = std::ranges::find_if(parser.outline.paths, &xml_path::repeats);
            if (parser.records() > 1 || repeated == parser.outline.paths.end()) throw;
            fail(cause::data, "{}; if each {} is a row, name it in .records", problem.what(), excerpt(repeated->name));
        }
    }

    void check_whole(document& from) const {
        from.parser.selector.require_records(from.parser.name());
        require_columns(from, true);
        if (untyped_) return;
        auto const& paths = from.parser.outline.paths;
        std::set<xml_path const*> used;
        for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
            if (!path->roles.empty() || used.contains(&*path)) used.insert(path->parent);
            else if (path->first_child != nullptr && from.parser.selector.may_mean(path->local))
                fail(cause::data,
                     "{}:{}: this {} lies inside another, so it is not a row; declare it as a column, or to "
                     "step over it, give .records a path such as \"parent/{}\"",
                     from.parser.name(), path->line, excerpt(path->local), path->local);
        }
    }

    xml_options options_;
    std::size_t block_size_;
    bool untyped_;
    // Used in `claim`.
    declared_columns columns_;
    std::shared_ptr<column_labels> labels_;
    input_series inputs_;
    std::shared_ptr<document> current_;
    block rest_; ///< What has been parsed and not yet claimed.
};

} // namespace penstock::detail

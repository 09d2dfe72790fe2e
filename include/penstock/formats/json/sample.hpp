#pragma once

#include <penstock/formats/json/cursor.hpp>

#include <algorithm>
#include <deque>
#include <set>
#include <string>
#include <utility>
#include <vector>

// The top of an input, which settles its layout.
namespace penstock::detail {

/// The names of keys in the order in which they were first seen.
class json_key_list {
public:
    std::vector<std::string> names;

    void add(std::string_view name) {
        if (!known_.contains(name)) names.push_back(*known_.emplace(name).first);
    }

    /// Adds the dotted names of what `value` holds, as many as a message needs.
    void add_paths(json_span const& value, arena& memory, std::string const& prefix = {}, int levels = 12) {
        constexpr std::size_t most = 500;
        value.for_each(memory, [&](json_span const& child) {
            if (names.size() >= most || prefix.size() + child.key.size() >= most) return;
            bool const goes_on = levels > 0 && (child.is_object() || child.is_array());
            if (value.is_object()) {
                std::string const path = prefix + std::string(child.key);
                add(path);
                if (goes_on) add_paths(child, memory, path + '.', levels - 1);
            } else if (goes_on) {
                add_paths(child, memory, prefix, levels - 1);
            }
        });
    }

private:
    std::set<std::string, std::less<>> known_;
};

/// Holds the first pieces of an input until they make a sample, and then gives them out again.
class json_sample {
public:
    json_sample(json_options const& options, bool has_lines) : options_(options), has_lines_(has_lines) {}

    /// Takes the next confirmed piece, and says whether that completes the sample.
    bool add(json_piece const& piece) {
        if (all_.text().empty()) starts_ = {{0, piece.start}};
        else if (!piece.text().empty()) starts_.push_back({all_.bytes.size(), piece.start});
        all_.bytes.append(piece.text());
        all_.seal();
        static_cast<json_ending&>(all_) = piece;
        all_.unterminated = all_.unterminated || piece.unterminated;
        lead_ = std::min(all_.text().find_first_not_of(" \t\r\n,", lead_), all_.text().size());
        return piece.last || piece.damage || all_.text().size() - lead_ > options_.sample_size ||
               lead_ > options_.max_record_size;
    }

    /// Visits the good ones among the first `most` records that start within the sample's size.
    template <class Visit>
    void for_each(std::size_t most, arena& memory, Visit visit) const {
        json_cursor cursor(all_, has_lines_, options_);
        json_checker checker;
        auto const is_within = [&] {
            return std::cmp_less_equal(cursor.position() - (all_.text().data() + lead_), options_.sample_size);
        };
        for (std::size_t count = 0; count < most && cursor.find_record([] {}) && is_within(); ++count) {
            json_record const found = cursor.read(checker, memory);
            if (found.state > json_record::bad) return;
            if (found.state == json_record::good) visit(found.object);
        }
    }

    /// Makes `piece` of as many of the next pieces as fit in `size` bytes, and says whether more are left.
    bool give(json_piece& piece, std::size_t size) {
        auto const end_of = [&](std::size_t i) {
            return i + 1 < starts_.size() ? starts_[i + 1].at : all_.text().size();
        };
        start const first = starts_.front();
        while (starts_.size() > 1 && end_of(1) - first.at <= size) starts_.pop_front();
        piece.bytes.clear();
        piece.bytes.append(all_.text().substr(first.at, end_of(0) - first.at));
        piece.begin = 0;
        piece.seal();
        piece.start = first.position;
        starts_.pop_front();
        static_cast<json_ending&>(piece) = starts_.empty() ? json_ending(all_) : json_ending{.next_byte = ','};
        piece.unterminated = starts_.empty() && all_.unterminated;
        return !starts_.empty();
    }

private:
    struct start {
        std::size_t at;
        json_position position;
    };

    json_options const& options_;
    bool has_lines_;
    json_piece all_;
    std::deque<start> starts_;
    std::size_t lead_ = 0; ///< The bytes before the first record, which do not count towards the sample.
};

} // namespace penstock::detail

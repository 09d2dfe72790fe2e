#pragma once

#include <penstock/formats/json/binder.hpp>
#include <penstock/formats/json/tokens.hpp>
#include <penstock/value/read_json.hpp>
#include <penstock/value/simd.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// The fast path in front of simdjson. Records repeat their keys, so it remembers the bytes between one value and
/// the next, such as `,"price":`, and expects them again. It accepts only well-formed records whose every cell
/// is good; a null result means only "ask the full reader". The text must be UTF-8 and end in zeros.
class json_fast_reader {
public:
    json_fast_reader(json_layout const& layout, bool has_lines, std::size_t max_depth)
        : is_untyped_(layout.is_untyped), has_lines_(has_lines), max_depth_(std::min<std::size_t>(max_depth, 32)) {
        root_.column = &layout.root;
        root_.keys = layout.root.keys;
    }
    json_fast_reader(json_fast_reader const&) = delete;
    json_fast_reader& operator=(json_fast_reader const&) = delete;

    void start(std::string_view text, arena& memory) {
        end_ = text.data() + text.size();
        ends_ = {text, end_bits_};
        memory_ = &memory;
    }

    /// Fills `cells` from the object at `text`, and returns its end.
    [[gnu::always_inline]] char const* read(char const* text, cell* cells) {
        items_.clear();
        return *text == '{' ? read_row(text, root_, cells) : nullptr;
    }

private:
    static constexpr fast_path any_number = {0, 0, 0, '.'};
    static constexpr std::size_t most_steps = 4096;
    static constexpr std::size_t most_steps_of_object = 512;
    static constexpr std::size_t most_copied_items = 1 << 16;

    enum class action : std::uint8_t {
        close,
        skip,
        enter, ///< An object on the path of dotted names.
        text,
        integer,
        real,
        decimal,
        date,
        timestamp,
        instant,
        row,
        list,
        convert
    };

    /// The bytes before a value or at the end of an object, and what to do then.
    struct step {
        alignas(16) char head[32] = {}; ///< Of `gap`.
        std::uint32_t head_bits = 0;
        action what = action::skip;
        bool is_nullable = false;
        std::size_t size = 0;
        std::size_t slot = 0;
        step* next = nullptr; ///< What followed it last time.
        fast_path quickly{};
        step* first = nullptr;               ///< What started its value last time, if that was an object.
        step* item = nullptr;                ///< For the items of an array.
        json_column const* column = nullptr; ///< For `enter`, the one whose children are filled.
        json_keys const* keys = nullptr;     ///< None if the members of its value are skipped.
        std::size_t depth = 1;
        std::string gap;
        std::vector<step*> members;
    };

    [[gnu::always_inline]] bool matches(step const& expected, char const* text) const {
        auto const differences = [&](std::size_t at) {
            return ~to_bits(load_vector(text + at) == load_vector(expected.head + at)) << at & expected.head_bits;
        };
        if (expected.size <= 16) [[likely]]
            return differences(0) == 0;
        return ((differences(0) & 0xFFFF) | differences(16)) == 0 &&
               (expected.size <= sizeof expected.head || std::string_view(text, end_).starts_with(expected.gap));
    }

    [[gnu::always_inline]] char const* read_row(char const* text, step& owner, cell* cells) {
        std::vector<json_column> const& columns = owner.column->children;
        if (is_untyped_) std::fill_n(cells, columns.size(), cell::of(kind::absent, 0));
        else
            for (cell& each : std::span(cells, columns.size())) each.type = kind::absent;
        std::size_t filled = 0;
        text = read_members(text, owner, cells, filled);
        return filled == columns.size() || text == nullptr || is_untyped_ || fill_absent(columns, cells) ? text
                                                                                                         : nullptr;
    }

    [[gnu::noinline]] bool fill_absent(std::vector<json_column> const& columns, cell* cells) {
        for (std::size_t i = 0; i < columns.size(); ++i)
            if (cells[i].type == kind::absent && columns[i].convert != nullptr &&
                !convert(columns[i], cell::of(kind::absent, 0), cells[i]))
                return false;
        return true;
    }

    [[gnu::noinline]] char const* read_members(char const* text, step& owner, cell* cells, std::size_t& filled) {
        return with_widest_bytes<256>([&]<class Bytes>(Bytes) __attribute__((always_inline)) {
            return follow_steps<Bytes>(text, owner, cells, filled);
        });
    }

    template <class Bytes>
    [[gnu::always_inline]] char const* follow_steps(char const* text, step& owner, cell* cells, std::size_t& filled) {
        std::size_t count = 0;
        for (step** link = &owner.first;;) {
            step* now = *link;
            if (now == nullptr || !matches(*now, text)) [[unlikely]] {
                now = find_step(text, owner, link == &owner.first);
                if (now == nullptr) return nullptr;
                *link = now;
            }
            text += now->size;
            link = &now->next;
            if (now->what >= action::text) {
                cell& out = cells[now->slot];
                if (out.type != kind::absent) return nullptr;
                ++count;
                text = read_value<Bytes>(text, *now, out);
            } else if (now->what == action::skip) {
                text = skip_value<Bytes>(text, *now);
            } else if (now->what == action::enter) {
                text = *text == '{' ? read_members(text, *now, cells, filled) : nullptr;
            } else {
                filled += count;
                return text;
            }
            if (text == nullptr) return nullptr;
        }
    }

    template <kind Kind, std::size_t Size>
    [[gnu::always_inline]] static char const* read_time(char const* text, step const& now, cell& out) {
        bool const fits = text[0] == '"' && text[Size + 1] == '"' && now.quickly.convert<Kind>(text + 1, Size, out);
        return fits ? text + Size + 2 : nullptr;
    }

    template <class Bytes>
    [[gnu::always_inline]] char const* read_value(char const* text, step& now, cell& out) {
        char const* end = nullptr;
        switch (now.what) {
        case action::text:
            if (*text != '"') break;
            end = ends_.of_plain_text(text + 1);
            if (*end != '"') return read_scalar(text, now, &out);
            out = cell::of_text({text + 1, end});
            return end + 1;
        case action::integer: end = read_json_number<kind::integer, Bytes>(text, ends_, now.quickly, out); break;
        case action::real: end = read_json_number<kind::real, Bytes>(text, ends_, now.quickly, out); break;
        case action::decimal: end = read_json_number<kind::decimal, Bytes>(text, ends_, now.quickly, out); break;
        case action::date: end = read_time<kind::date, 10>(text, now, out); break;
        case action::timestamp: end = read_time<kind::timestamp, 19>(text, now, out); break;
        case action::instant: end = read_time<kind::instant, 20>(text, now, out); break;
        case action::row:
            if (*text != '{') break;
            return read_nested_row(text, now, out);
        case action::list:
            if (*text != '[') break;
            return read_items(text, now, &out);
        default: break;
        }
        if (end != nullptr) [[likely]]
            return end;
        if (!now.is_nullable || !is_null(text)) return read_scalar(text, now, &out);
        out = {};
        return text + 4;
    }

    static bool is_null(char const* text) { return load_word<std::uint32_t>(text) == load_word<std::uint32_t>("null"); }

    template <class Bytes>
    [[gnu::always_inline]] char const* skip_value(char const* text, step& now) {
        if (*text == '"') {
            char const* const end = ends_.of_plain_text(text + 1);
            if (*end == '"') return end + 1;
        } else if (is_null(text)) {
            return text + 4;
        } else if (cell unused;
                   char const* const end = read_json_number<kind::real, Bytes>(text, ends_, any_number, unused)) {
            return end;
        } else if (*text == '[') {
            return read_items(text, now, nullptr);
        } else if (*text == '{') {
            std::size_t filled = 0;
            return read_members(text, now, nullptr, filled);
        }
        return read_scalar(text, now, nullptr);
    }

    /// Any string, number or word; it is only checked if there is no `out`.
    [[gnu::noinline]] char const* read_scalar(char const* text, step const& now, cell* out) {
        cell value;
        char const* end = nullptr;
        if (*text == '"') {
            end = ends_.of_plain_text(text + 1);
            bool const has_escapes = *end == '\\';
            while (*end == '\\') end = ends_.of_plain_text(end + 2);
            if (*end++ != '"') return nullptr;
            value = cell::of_text({text + 1, end - 1});
            if (has_escapes && !json_walker({text, end}, *memory_).value(value)) return nullptr;
        } else {
            end = json_word_end(text);
            if (end == nullptr) return nullptr;
            if (*text != 'n') value = cell::of_text({text, end}, kind::json);
        }
        if (out == nullptr) return end;
        // A null on the path of dotted names makes them null too.
        bool const is_parent = now.what == action::convert && now.keys != nullptr && value.is_null();
        return !is_parent && convert(*now.column, value, *out) ? end : nullptr;
    }

    bool convert(json_column const& column, cell const& value, cell& out) {
        return convert_json(column, value, out, *memory_, why_) == verdict::good;
    }

    [[gnu::always_inline]] char const* read_nested_row(char const* text, step& now, cell& out) {
        std::size_t const width = now.column->children.size();
        cell* const cells = memory_->allocate<cell>(width);
        out = cell::of_items(kind::record, cells, width);
        return read_row(text, now, cells);
    }

    char const* skip_space(char const* text) const {
        while (has_lines_ ? is_blank(*text) : is_space(*text)) ++text;
        return text;
    }

    /// The items are only checked if there is no `out`.
    [[gnu::noinline]] char const* read_items(char const* text, step& now, cell* out) {
        if (now.item == nullptr) now.item = add_step(now, out != nullptr ? now.column->children.data() : nullptr);
        if (now.item == nullptr) return nullptr;
        std::size_t const base = items_.size();
        if (char const* const next = skip_space(text + 1); *next == ']') text = next;
        while (*text != ']') {
            text = skip_space(text + 1);
            cell item;
            text = out != nullptr ? read_value<portable_bytes>(text, *now.item, item)
                                  : skip_value<portable_bytes>(text, *now.item);
            if (text == nullptr) return nullptr;
            if (out != nullptr) items_.push_back(item);
            text = skip_space(text);
            if (*text != ',' && *text != ']') return nullptr;
        }
        if (out != nullptr) *out = keep_items(base);
        return text + 1;
    }

    /// Makes a list of the items from `base` on. A long one is handed over, so that it is not held twice.
    cell keep_items(std::size_t base) {
        std::size_t const count = items_.size() - base;
        if (base == 0 && count > most_copied_items) {
            auto const whole = std::make_shared<buffer<cell>>(std::move(items_));
            memory_->hold(whole);
            return cell::of_items(kind::list, whole->data(), count);
        }
        cell* const kept = memory_->allocate<cell>(count);
        std::copy(items_.begin() + base, items_.end(), kept);
        items_.resize(base);
        return cell::of_items(kind::list, kept, count);
    }

    [[gnu::noinline]] step* find_step(char const* text, step& owner, bool opens) {
        if ((*text == '{') != opens) return nullptr;
        for (step* const each : owner.members)
            if (matches(*each, text)) return each;
        return owner.members.size() < most_steps_of_object ? learn_step(text, owner, opens) : nullptr;
    }

    [[gnu::cold]] step* learn_step(char const* text, step& owner, bool opens) {
        char const* end = skip_space(opens ? text + 1 : text);
        step* made = nullptr;
        if (*end == '}') {
            ++end;
            made = add_step(owner, nullptr);
            if (made != nullptr) made->what = action::close;
        } else {
            if (!opens && *end != ',') return nullptr;
            char const* const key = opens ? end : skip_space(end + 1);
            if (*key != '"') return nullptr;
            char const* const key_end = ends_.of_plain_text(key + 1);
            if (*key_end != '"' || *skip_space(key_end + 1) != ':') return nullptr;
            end = skip_space(skip_space(key_end + 1) + 1);
            made = add_member(owner, {key + 1, key_end});
        }
        if (made == nullptr) return nullptr;
        if (owner.keys != nullptr) owner.column->sightings->object.note();
        made->gap.assign(text, end);
        made->size = made->gap.size();
        made->head_bits = static_cast<std::uint32_t>(low_bits(made->gap.copy(made->head, sizeof made->head)));
        return owner.members.emplace_back(made);
    }

    step* add_member(step const& owner, std::string_view key) {
        bool is_loose = false;
        json_keys::meaning const* const meaning = owner.keys != nullptr ? owner.keys->find(key, is_loose) : nullptr;
        if (meaning == nullptr) return is_untyped_ ? nullptr : add_step(owner, nullptr);
        json_column const* const column = meaning->slot != nowhere ? &owner.column->children[meaning->slot] : nullptr;
        step* const made = add_step(owner, column);
        if (made == nullptr) return nullptr;
        made->slot = meaning->slot;
        if (column != nullptr) column->sightings->key.note();
        if (meaning->inner == nullptr) return made;
        made->what = column != nullptr ? action::convert : action::enter;
        made->keys = meaning->inner;
        made->is_nullable = false;
        if (column == nullptr) made->column = owner.column;
        return made;
    }

    /// A step inside the value of `owner` that fills `column`, or skips its value if there is none.
    step* add_step(step const& owner, json_column const* column) {
        if (steps_.size() == most_steps || owner.depth > max_depth_) return nullptr;
        step& made = steps_.emplace_back();
        made.depth = owner.depth + 1;
        if (column == nullptr) return &made;
        made.what = action_for(*column->convert);
        made.is_nullable = column->convert->type().nullable;
        made.quickly = column->convert->fast_path();
        made.quickly.mark = '.';
        made.column = column;
        if (made.what == action::row) made.keys = column->keys;
        return &made;
    }

    static action action_for(converter const& convert) {
        column const& type = convert.type();
        if (type.accepts != nullptr || type.type == kind::any) return action::convert;
        if (type.type == kind::record) return action::row;
        if (type.type == kind::list) return action::list;
        switch (convert.fast_kind()) {
        case kind::text: return action::text;
        case kind::integer: return action::integer;
        case kind::real: return action::real;
        case kind::decimal: return action::decimal;
        case kind::date: return action::date;
        case kind::timestamp: return action::timestamp;
        case kind::instant: return action::instant;
        default: return action::convert;
        }
    }

    step root_;
    bool is_untyped_;
    bool has_lines_;
    std::size_t max_depth_;
    char const* end_ = nullptr;
    buffer<std::uint64_t> end_bits_;
    json_token_ends ends_;
    arena* memory_ = nullptr;
    std::deque<step> steps_;
    buffer<cell> items_; ///< Of the lists that are open.
    std::string why_;
};

} // namespace penstock::detail

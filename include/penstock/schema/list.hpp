#pragma once

#include <penstock/schema/codec.hpp>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <vector>

namespace penstock {

/// A borrowed `std::vector<T>`. Its items are borrowed too.
template <class T>
class list_view {
public:
    class iterator {
    public:
        using value_type = borrowed<T>;
        using reference = value_type;
        using pointer = void;
        using difference_type = std::ptrdiff_t;
        using iterator_category = std::input_iterator_tag;
        using iterator_concept = std::forward_iterator_tag;

        iterator() = default;
        iterator(list_view const& list, std::size_t at) : source_(list.source_), read_(list.read_), at_(at) {}

        value_type operator*() const { return item(source_, read_, at_); }
        iterator& operator++() {
            ++at_;
            return *this;
        }
        iterator operator++(int) {
            iterator const old = *this;
            ++at_;
            return old;
        }
        bool operator==(iterator const& other) const { return at_ == other.at_; }

    private:
        void const* source_ = nullptr;
        value_type (*read_)(void const*, std::size_t) = nullptr;
        std::size_t at_ = 0;
    };

    list_view() = default;
    explicit list_view(std::span<cell const> cells) : source_(cells.data()), size_(cells.size()) {}

    template <class Item>
    explicit list_view(std::vector<Item> const& items)
        : source_(&items), read_([](void const* source, std::size_t at) -> borrowed<T> {
              return detail::lend<T>((*static_cast<std::vector<Item> const*>(source))[at]);
          }),
          size_(items.size()) {}

    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    borrowed<T> operator[](std::size_t at) const { return item(source_, read_, at); }
    iterator begin() const { return {*this, 0}; }
    iterator end() const { return {*this, size_}; }

    friend bool operator==(list_view const& a, list_view const& b) {
        return std::equal(a.begin(), a.end(), b.begin(), b.end());
    }

private:
    using reader = borrowed<T> (*)(void const*, std::size_t);

    static borrowed<T> item(void const* source, reader read, std::size_t at) {
        if (read != nullptr) return read(source, at);
        return detail::codec<T>::load(static_cast<cell const*>(source)[at]);
    }

    void const* source_ = nullptr;
    reader read_ = nullptr; ///< Null if `source_` is an array of cells.
    std::size_t size_ = 0;
};

namespace detail {

template <class T>
struct owner<std::vector<T>> {
    using type = std::vector<owned<T>>;
};
template <class T>
struct owner<list_view<T>> {
    using type = std::vector<T>;
};

template <class T>
struct codec<std::vector<T>> {
    using view = list_view<T>;
    static constexpr bool is_cell = codec<T>::is_cell;

    static column describe() { return {.type = kind::list, .children = {codec<T>::describe()}}; }
    template <class Item>
    static view borrow(std::vector<Item> const& items) {
        return view(items);
    }
    static std::vector<T> own(view const& items) {
        std::vector<T> made;
        made.reserve(items.size());
        for (auto const& item : items) made.push_back(codec<T>::own(item));
        return made;
    }
    static void assign(std::vector<T>& target, view const& items) {
        target.clear();
        for (auto const& item : items) target.push_back(codec<T>::own(item));
    }
    static view load(cell const& from) { return view(from.children()); }
    static cell store(view const& items, arena& memory) {
        cell* const cells = memory.allocate<cell>(items.size());
        for (std::size_t i = 0; i < items.size(); ++i) cells[i] = codec<T>::store(items[i], memory);
        return cell::of_items(kind::list, cells, items.size());
    }
};

} // namespace detail
} // namespace penstock

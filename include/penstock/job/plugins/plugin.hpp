#pragma once

#include <penstock/job/log.hpp>
#include <penstock/job/plugins/config.hpp>
#include <penstock/job/plugins/item_layout.hpp>
#include <penstock/schema/element.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

// What a plug-in in C++ is written against.
namespace penstock {
namespace detail {

template <class T>
concept plugin_value = codec<T>::is_cell && std::is_same_v<T, owned<T>> && !std::is_same_v<T, columns>;

template <class T>
std::size_t declare_column(schema& among, std::string name) {
    among.emplace_back(codec<T>::describe()).name = std::move(name);
    return among.size() - 1;
}

/// Null if the config lacks the key. A value that does not convert is not shown, since it may be a secret.
inline std::optional<cell> config_cell(plugin_config& config, std::string_view key, column const& type, arena& memory) {
    config_entry const* const found = config.take(key);
    if (found == nullptr) return std::nullopt;
    cell written;
    cell converted;
    std::string why;
    if (!json_walker(memory.copy(found->json), memory).value(written) ||
        converter(type).from_cell(written, converted, memory, why) != verdict::good)
        fail(cause::usage, "the config key {} is to be {}", excerpt(key), type_phrase(type));
    return converted;
}

template <class T>
std::optional<T> find_config_value(plugin_config& config, std::string_view key) {
    arena memory;
    std::optional<cell> const found = config_cell(config, key, codec<T>::describe(), memory);
    return found ? std::optional<T>(std::in_place, codec<T>::own(codec<T>::load(*found))) : std::optional<T>();
}

} // namespace detail

/// What the constructor of a plug-in gets. It is good for that call.
struct plugin_setup {
    logger log; ///< Under the plug-in's name. Keep a copy.
    detail::plugin_config& config;
    detail::plugin_columns& declared;
};

/// The value of a key of the plug-in's config, or `fallback` if the file leaves it out.
template <detail::plugin_value T>
T config_value(plugin_setup& setup, std::string_view key, std::type_identity_t<T> fallback) {
    return detail::find_config_value<T>(setup.config, key).value_or(std::move(fallback));
}

/// The value of a key that the file must have.
template <detail::plugin_value T>
T config_value(plugin_setup& setup, std::string_view key) {
    std::optional<T> found = detail::find_config_value<T>(setup.config, key);
    if (!found)
        detail::fail(cause::usage, "the config needs the key {}; it has {}", detail::excerpt(key), setup.config.keys());
    return std::move(*found);
}

/// Declares a column that the rows must have, and that the plug-in reads or changes as a `T`.
template <detail::plugin_value T>
struct needs {
    needs(plugin_setup& setup, std::string name)
        : index(detail::declare_column<T>(setup.declared.needs, std::move(name))) {}

    std::size_t index;
};

/// Declares a new column. Unless `T` is optional, each item that is given must have it set.
template <detail::plugin_value T>
struct adds {
    adds(plugin_setup& setup, std::string name)
        : index(detail::declare_column<T>(setup.declared.adds, std::move(name))) {}

    std::size_t index;
};

/// A row in the hands of a plug-in. It and the text that it lends are good for one call of `process`.
class item {
public:
    explicit item(detail::item_cells& cells) : cells_(cells) {}
    item(item const&) = delete;
    item& operator=(item const&) = delete;

    template <class T>
    borrowed<T> operator[](needs<T> const& which) const {
        return detail::codec<T>::load(cells_.needed.at(which.index));
    }

    /// Any column, declared by the plug-in or not. Throws if there is none of this name.
    any_cell operator[](std::string_view name) const {
        std::size_t const at = detail::position_of(cells_.layout.columns, name);
        if (at == detail::nowhere || !detail::row_shape::is_plain(cells_.layout.columns[at]))
            throw error(cause::usage, cells_.layout.shape.lacks(name));
        return {cells_.cells[at], cells_.layout.columns[at]};
    }

    /// Changes a column. Throws if the value does not fit the type that the rows have for it.
    template <class T>
    void set(needs<T> const& which, std::type_identity_t<T> const& value) {
        auto const& need = cells_.layout.needs.at(which.index);
        cell const given = stored<T>(value);
        cells_.cells[need.position] = need.write(given, cells_.piece.memory, cells_.log);
        cells_.needed[which.index] = given;
    }

    template <class T>
    void set(adds<T> const& which, std::type_identity_t<T> const& value) {
        cells_.cells.at(cells_.layout.shape.columns().size() + which.index) = stored<T>(value);
    }

    /// Text need not be copied into a string first.
    template <std::same_as<std::string_view> Text>
    void set(adds<std::string> const& which, Text value) {
        cells_.cells.at(cells_.layout.shape.columns().size() + which.index) = stored<std::string>(value);
    }

private:
    friend struct emitter;

    template <class T, class Value>
    cell stored(Value const& value) const {
        return detail::codec<T>::store(detail::lend<T>(value), cells_.piece.memory);
    }

    detail::item_cells& cells_;
};

/// Passes an item on as it is at that moment.
struct emitter {
    void operator()(item const& each) const { each.cells_.emit(); }
};

/// The base of plug-ins in C++. Each run constructs its own from a `plugin_setup&`.
class plugin {
public:
    virtual ~plugin() = default;
    /// Calls `emit(each)` for every item that is to go on: not at all, once or many times. Items come one at a time, in
    /// input order. An exception is the failure of this item, and takes back what was emitted for it.
    virtual void process(item& each, emitter const& emit) = 0;
    /// Called after the last item and before anything is committed, unless the run has failed.
    virtual void finish() {}
};

/// A class that the plug-in file may name.
struct plugin_class {
    std::string name;
    std::function<std::unique_ptr<plugin>(plugin_setup&)> make;
};

/// Offers `Plugin` to the plug-in file under `name`.
template <std::derived_from<plugin> Plugin>
    requires std::constructible_from<Plugin, plugin_setup&>
plugin_class compiled_plugin(std::string name) {
    return {std::move(name),
            [](plugin_setup& setup) -> std::unique_ptr<plugin> { return std::make_unique<Plugin>(setup); }};
}

} // namespace penstock

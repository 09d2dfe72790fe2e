#pragma once

#include <penstock/connectors/sql/reader.hpp>
#include <penstock/connectors/sql/url.hpp>
#include <penstock/connectors/sql/writer.hpp>
#include <penstock/schema/element.hpp>

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace penstock {

template <class Type>
struct not_a_query_parameter {
    static_assert(never<Type>, "a query's parameter is a cell value, or a callable without arguments that gives one");
};

namespace detail {

template <class T>
sql_parameter as_parameter(T given) {
    if constexpr (std::invocable<T const&>) {
        return [given = std::move(given)](arena& memory) { return as_parameter(given())(memory); };
    } else if constexpr (std::is_same_v<T, std::nullopt_t>) {
        return [](arena&) { return cell(); };
    } else if constexpr (codec<owned<T>>::is_cell) {
        return [value = codec<owned<T>>::own(lend<owned<T>>(given))](arena& memory) {
            cell const made = codec<owned<T>>::store(lend<owned<T>>(value), memory);
            return made.has_items() ? cell::of_text(memory.copy(text_of(made, codec<owned<T>>::describe()))) : made;
        };
    } else {
        not_a_query_parameter<T>{};
        return {};
    }
}

inline sql_driver driver_for(std::string const& url) {
    std::string const scheme = scheme_of(url);
    if (scheme == "sqlite" || (scheme.empty() && url.find_first_of("=:") == std::string::npos))
        return sql_driver::sqlite;
    if (scheme == "postgres" || scheme == "postgresql") return sql_driver::postgres;
    if (scheme == "odbc" || scheme == "mysql" || scheme == "mariadb") return sql_driver::odbc;
    fail(cause::usage, "a database's URL is a path, or starts with sqlite:, postgresql://, mysql://, mariadb:// or "
                       "odbc:; for anything else, set .driver");
}

} // namespace detail

/// A query or table as a source.
class sql_source {
public:
    sql_source(std::shared_ptr<detail::sql_address const> address, detail::sql_selection what, sql_options options)
        : address_(std::move(address)), what_(std::move(what)), options_(std::move(options)) {}

    std::string describe() const {
        return what_.table ? fmt::format("{}.table({})", address_->name, detail::shown(*what_.table))
                           : fmt::format("{}.query({})", address_->name, detail::excerpt(what_.query));
    }
    std::optional<bad_row_policy> bad_rows() const { return options_.bad_rows; }
    void announce(transaction& outputs) const { detail::sql_session::of(address_, outputs)->add_reader(); }

    // A template, so that a program compiles only the direction that it uses.
    template <class Reader = detail::sql_reader>
    std::unique_ptr<reader> open(read_context const& run) const {
        return std::make_unique<Reader>(address_, what_, options_, describe(), run);
    }

protected:
    std::shared_ptr<detail::sql_address const> address_;
    detail::sql_selection what_;
    sql_options options_;
};

/// A query with its parameters: a source.
class sql_query : public sql_source {
public:
    using sql_source::sql_source;

    /// The same query, read under `options`.
    sql_query with(sql_options options) const { return {address_, what_, std::move(options)}; }
};

/// A table: a source and a sink.
class sql_table : public sql_source {
public:
    sql_table(std::shared_ptr<detail::sql_address const> address, table_name const& name,
              std::optional<write_mode> mode, sql_options options)
        : sql_source(std::move(address), {name}, std::move(options)), name_(name), mode_(std::move(mode)) {}

    using sql_source::open;
    template <class Writer = detail::sql_writer>
    std::unique_ptr<writer> open(write_context const& run) const {
        return std::make_unique<Writer>(address_, name_, mode_.value_or(run.for_rejects ? append : create), options_,
                                        describe(), run);
    }

private:
    table_name name_;
    std::optional<write_mode> mode_;
};

/// A database. It is a description: each run makes its own connections.
class database {
public:
    /// The URL's scheme picks the driver unless `options` do; the program must include that driver's header.
    explicit database(std::string const& url, database_options const& options = {}) {
        auto const driver =
            static_cast<std::size_t>(options.driver != sql_driver::from_url ? options.driver : detail::driver_for(url));
        constexpr std::string_view parts[] = {"", "sqlite", "postgres", "odbc"};
        if (detail::sql_drivers.at(driver) == nullptr)
            detail::fail(cause::usage, "for this database, include <penstock/{0}.hpp> and link penstock::{0}",
                         parts[driver]);
        address_ = std::make_shared<detail::sql_address>(detail::sql_drivers.at(driver)(url, options));
    }
    explicit database(detail::sql_address address)
        : address_(std::make_shared<detail::sql_address>(std::move(address))) {}

    /// A table to read, or to create.
    sql_table table(table_name const& name, sql_options options = {}) const {
        return {address_, name, std::nullopt, std::move(options)};
    }

    /// A table to write in the given way.
    sql_table table(table_name const& name, write_mode mode, sql_options options = {}) const {
        return {address_, name, std::move(mode), std::move(options)};
    }

    /// A query with a `?` for each parameter. A parameter that is a callable is called once in each run.
    template <class... Parameters>
    sql_query query(std::string text, Parameters... parameters) const {
        return {address_, {std::nullopt, std::move(text), {detail::as_parameter(std::move(parameters))...}}, {}};
    }

    /// Runs one statement that gives no rows, such as CREATE INDEX, and commits it.
    template <class... Parameters>
    void execute(std::string const& statement, Parameters... parameters) const {
        [[maybe_unused]] arena memory;
        std::vector<cell> const cells{detail::as_parameter(std::move(parameters))(memory)...};
        address_->connect(detail::sql_access::write)->execute(statement, cells);
    }

    /// As plans and messages show it, with no secret.
    std::string const& name() const { return address_->name; }
    std::shared_ptr<detail::sql_address const> const& address() const { return address_; }

private:
    std::shared_ptr<detail::sql_address const> address_;
};

} // namespace penstock

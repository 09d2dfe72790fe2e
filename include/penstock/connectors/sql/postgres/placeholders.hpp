#pragma once

#include <penstock/value/ascii.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

// Enough of PostgreSQL's lexical rules to tell SQL from the quotes and comments in it.
namespace penstock::detail {

inline bool is_postgres_word(char c) { return is_letter(c) || is_digit(c) || c == '_' || (c & 0x80) != 0; }

/// The size of the string, quoted name, comment, word or single character at the start of `sql`.
inline std::size_t postgres_token_size(std::string_view sql) {
    auto const through = [&](std::string_view end, std::size_t from) {
        return std::min(sql.find(end, from), sql.size() - end.size()) + end.size();
    };
    std::size_t at = 1;
    if (sql[0] == '\'' || sql[0] == '"') return through(sql.substr(0, 1), 1);
    if (sql.starts_with("--")) return through("\n", 2);
    if (sql.starts_with("/*")) {
        at = 2;
        for (int depth = 1; depth > 0 && at < sql.size();) {
            int const change = sql.substr(at, 2) == "/*" ? 1 : sql.substr(at, 2) == "*/" ? -1 : 0;
            depth += change;
            at += change != 0 ? 2 : 1;
        }
    } else if (same_ignoring_case(sql.substr(0, 2), "e'")) {
        for (at = 2; at < sql.size() && (sql[at] != '\'' || sql.substr(at, 2) == "''");)
            at += sql[at] == '\\' || sql[at] == '\'' ? 2 : 1;
        ++at;
    } else if (sql[0] == '$' || is_postgres_word(sql[0])) {
        while (at < sql.size() && (is_postgres_word(sql[at]) || (sql[0] != '$' && sql[at] == '$'))) ++at;
        if (sql[0] == '$' && sql.substr(at, 1) == "$") return through(sql.substr(0, at + 1), at + 1);
    }
    return std::min(at, sql.size());
}

/// `sql` without the semicolon and comments at its end, so that it can stand inside another statement. If it
/// `has_parameters`, each `?` becomes `$n`, and `??` becomes the operator `?`.
inline std::string postgres_statement(std::string_view sql, bool has_parameters) {
    std::string made;
    std::size_t end = 0;
    for (int count = 0; !sql.empty();) {
        bool const is_doubled = has_parameters && sql.starts_with("??");
        std::string_view const token = sql.substr(0, postgres_token_size(sql));
        if (has_parameters && token == "?" && !is_doubled) made += fmt::format("${}", ++count);
        else made += token;
        if (token != ";" && !is_space(token[0]) && !token.starts_with("--") && !token.starts_with("/*"))
            end = made.size();
        sql.remove_prefix(is_doubled ? 2 : token.size());
    }
    return made.substr(0, end);
}

} // namespace penstock::detail

#include "given.hpp"

#include <penstock/http.hpp>
#include <penstock/json.hpp>

using namespace given;

using order = ps::row<field<"id", int>>;
extern ps::pipeline<sale> const rows;
extern std::string const url, token, token_url, client_id, secret;
ps::date yesterday();
std::vector<order> parse_orders(std::string_view body);

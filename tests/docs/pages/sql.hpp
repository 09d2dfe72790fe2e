#include "given.hpp"

#include <penstock/postgres.hpp>
#include <penstock/sqlite.hpp>

using namespace given;

using order = ps::row<field<"id", int>, field<"date", ps::date>, field<"updated", ps::timestamp>,
                      field<"items", std::vector<int>>>;
extern ps::pipeline<order> const orders;
extern ps::database const warehouse;
extern std::string const url;

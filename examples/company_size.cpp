// Bands companies by their employees in a plug-in, and makes a title of the band. Without a rebuild:
//
//     company_size --plugins examples/company_size/python/pipelets.json    the same plug-in as a script
//     company_size --output 'items=http://localhost:8000/items#format=json'    posts the items

#include <penstock/http.hpp>
#include <penstock/job.hpp>
#include <penstock/json.hpp>

#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>

namespace ps = penstock;
using ps::field;

using company = ps::row<field<"id", std::int64_t>, field<"company", std::string>, field<"ticker", std::string>,
                        field<"employees", std::int64_t>>;

class company_size final : public ps::plugin {
public:
    explicit company_size(ps::plugin_setup& setup)
        : employees_(setup, "employees"), size_(setup, "size"), huge_(ps::config_value<int>(setup, "huge", 250000)),
          large_(ps::config_value<int>(setup, "large", 100000)),
          medium_(ps::config_value<int>(setup, "medium", 50000)) {
        setup.log.info("a company is huge from {} employees", huge_);
    }

    void process(ps::item& item, ps::emitter const& emit) override {
        std::int64_t const count = item[employees_];
        if (count < 0) throw std::runtime_error("the number of employees is negative");
        item.set(size_, count >= huge_ ? "Huge" : count >= large_ ? "Large" : count >= medium_ ? "Medium" : "Small");
        emit(item);
    }

private:
    ps::needs<std::int64_t> employees_;
    ps::adds<std::string> size_;
    int huge_, large_, medium_;
};

int main(int argc, char** argv) try {
    std::string const folder = EXAMPLES_DIR "/company_size/";
    ps::job job("company_size", "Makes an item with a title and a body of each company.");
    auto const companies = job.input<company>("companies", "One row for each company", folder + "companies.csv");
    auto const items = job.output("items", "The companies with their texts", "-#format=jsonl");
    auto const title = job.param<std::string>("title", "The file with the template of titles", folder + "title.txt");
    job.use_plugins(folder + "pipelets.json", {ps::compiled_plugin<company_size>("company_size")});
    job.define([=](ps::job_context const& run) -> ps::task {
        return run.read(companies) | ps::hook(run.plugins(), "before templating") |
               ps::render_file<"title">(run[title]) |
               ps::render_html<"body", "<p><b>{company}</b> has {employees} employees.</p>">() |
               ps::hook(run.plugins(), "after templating") | run.write(items);
    });
    return ps::main(job, argc, argv);
} catch (std::exception const& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}

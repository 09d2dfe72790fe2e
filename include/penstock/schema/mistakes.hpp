#pragma once

#include <penstock/schema/checks.hpp>
#include <penstock/schema/label.hpp>

// Mistakes with columns, which any stage can meet. Those of one stage stand beside it.
namespace penstock {

template <label Name>
struct did_you_mean {};

template <label Name, class Nearest>
struct no_such_column {
    static_assert(never<no_such_column>,
                  "the rows have no column of this name here: check the spelling, and that no earlier "
                  "stage dropped or renamed it");
};

template <label Name>
struct duplicate_column {
    static_assert(never<did_you_mean<Name>>,
                  "two columns would have this name: give one another, with ps::rename or ps::as");
};

template <class Element>
struct elements_have_no_columns {
    static_assert(never<Element>,
                  "this stage needs columns, but its input is plain values: use a ps::row or a Hana struct");
};

template <label Name, class Type>
struct not_a_cell_type {
    static_assert(never<Type>, "this column's type cannot be read, written or used as a key: use a cell type, or "
                               "specialise ps::cell_type for it");
};

template <label Name, class Has, class Wants>
struct column_has_another_type {
    static_assert(
        never<Has>,
        "the column has the first type, but this stage declares the second: ps::cast it, or change the declaration");
};

template <class Output, class Input>
struct output_does_not_fit_input {
    static_assert(
        never<Output>,
        "the previous stage gives the first type, but this stage takes the second: convert it with ps::transform");
};

template <class Type>
struct nullable_used_as_plain_value {
    static_assert(
        never<Type>,
        "this value may be null: take a std::optional, or remove the nulls with ps::not_null or ps::coalesce");
};

template <class Element>
struct element_cannot_be_copied {
    static_assert(never<Element>,
                  "elements pass between threads by copy: use a copyable type, such as a std::shared_ptr");
};

template <class Element>
struct borrowed_text_would_dangle {
    static_assert(never<Element>,
                  "this type holds a std::string_view that would outlive its text: use a std::string, or a ps::row");
};

} // namespace penstock

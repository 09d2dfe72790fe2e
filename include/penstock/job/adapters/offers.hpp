// Each part's header ends by including this one, and so does job/adapters.hpp. Whichever of the two comes second
// registers the part, so their order does not matter, and a program without locations compiles nothing for them.
// That is why there is no include guard.

#ifdef PENSTOCK_HAS_LOCATIONS
namespace penstock::detail {

#if defined(PENSTOCK_OFFERS_DATABASES) && !defined(PENSTOCK_OFFERED_DATABASES)
#define PENSTOCK_OFFERED_DATABASES
inline bool const databases_offered = offer_databases();
#endif

#ifdef PENSTOCK_OFFERS_HTTP
#undef PENSTOCK_OFFERS_HTTP
inline bool const http_offered = offer_web<http, http_options>();
#endif

#ifdef PENSTOCK_OFFERS_JSON
#undef PENSTOCK_OFFERS_JSON
inline bool const json_offered =
    offer_format<json_format>() && offer_format<jsonl_format>() && offer_format<jsonl_format>("ndjson");
#endif

#ifdef PENSTOCK_OFFERS_LINES
#undef PENSTOCK_OFFERS_LINES
inline bool const lines_offered = offer_format<lines_format>();
#endif

#ifdef PENSTOCK_OFFERS_PARQUET
#undef PENSTOCK_OFFERS_PARQUET
inline bool const parquet_offered = offer_format<parquet_format>();
#endif

#ifdef PENSTOCK_OFFERS_XLSX
#undef PENSTOCK_OFFERS_XLSX
inline bool const xlsx_offered = offer_format<xlsx_format>();
#endif

#ifdef PENSTOCK_OFFERS_XML
#undef PENSTOCK_OFFERS_XML
inline bool const xml_offered = offer_format<xml_format>();
#endif

} // namespace penstock::detail
#endif

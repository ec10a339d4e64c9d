/// Kuberhealthy's routes (routes.h): the pages in `pages/`, reports in `reports/` and v3's `/api` in `api/`. `assets/`
/// has the web page and the OpenAPI document, which are built into the binary.

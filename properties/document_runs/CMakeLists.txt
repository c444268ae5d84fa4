find_package(nlohmann_json REQUIRED)
samebits_add_properties(document_runs LIBRARIES samebits_equivalence nlohmann_json::nlohmann_json)
target_compile_definitions(document_runs_test PRIVATE SAMEBITS_RUNS="${CMAKE_CURRENT_SOURCE_DIR}/document-runs.json")

# Writes OUTPUT, a C file with the name and text of each of FILES (relative to ROOT), which are
# operations. tile/ops/NAME.h is TILEPOOL_NAME.
include(${ROOT}/cmake/CString.cmake)
set(words "")
set(files "")
foreach(path IN LISTS FILES)
  cmake_path(GET path STEM name)
  string(TOUPPER TILEPOOL_${name} value)
  tilepool_c_string(text ${ROOT}/${path})
  string(REGEX MATCH "Also called: ([a-z0-9 -]*)" found "${text}")
  string(APPEND words "[${value}] = {${value}, \"${name}\", \"${CMAKE_MATCH_1}\"},\n")
  string(APPEND files "[${value}] = {.file = \"${path}\", .text =\n${text}},\n")
endforeach()
list(LENGTH FILES count)
file(WRITE ${OUTPUT} "#include \"problems/operation.h\"
const tp_word tp_ops[${count} + 2] = {\n${words}[TILEPOOL_OWN] = {TILEPOOL_OWN, \"own\", \"\"}};
const tp_operation tp_op_files[] = {\n${files}};
")

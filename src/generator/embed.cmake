# Writes OUTPUT, a C file that holds each of FILES (relative to ROOT) as a string.
set(entries "")
set(all "")
foreach(path IN LISTS FILES)
  file(READ ${ROOT}/${path} text)
  string(APPEND all "${path}${text}")
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  string(APPEND entries "{\"${path}\",\n\"${text}\"},\n")
endforeach()
string(SHA256 hash "${all}")
file(WRITE ${OUTPUT} "#include \"src/generator/generator.h\"
#include \"src/generator/kernel_text.h\"
const tp_kernel_file tp_kernel_files[] = {\n${entries}{NULL, NULL}};
const char *tp_kernel_text_hash(void) { return \"${hash}\"; }
")

# Sets OUTPUT to the text of a file as a C string literal.
function(tilepool_c_string output path)
  file(READ ${path} text)
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  set(${output} "\"${text}\"" PARENT_SCOPE)
endfunction()

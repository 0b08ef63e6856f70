# A function exported by an AVX object could replace the baseline copy of the same name.
foreach(object IN LISTS OBJECTS)
  execute_process(COMMAND ${NM} --demangle --defined-only --extern-only ${object}
    OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  if(NOT symbols MATCHES "Kernels")
    message(FATAL_ERROR "${object} has no kernel table")
  endif()
  string(REGEX MATCHALL "[^\n]* [TW] [^\n]*" functions "${symbols}")
  if(functions)
    message(FATAL_ERROR "${object} exports code: ${functions}")
  endif()
endforeach()

# Everything is built into one folder that has the installed layout, so that the tests run what users get:
#   bin/  lib/  include/  share/{include,clang,support}
set(ANYWARP_STAGE "${CMAKE_BINARY_DIR}/stage")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${ANYWARP_STAGE}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${ANYWARP_STAGE}/lib")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

# Copies the files that match `patterns` under `from` to `to` in the stage, whenever they change.
function(anywarp_stage from to)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" EXCLUDE MATCH)
  list(TRANSFORM arg_MATCH PREPEND "${from}/")
  file(GLOB_RECURSE files RELATIVE "${from}" CONFIGURE_DEPENDS ${arg_MATCH})
  if(arg_EXCLUDE)
    list(FILTER files EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  foreach(file IN LISTS files)
    add_custom_command(
      OUTPUT "${ANYWARP_STAGE}/${to}/${file}"
      COMMAND "${CMAKE_COMMAND}" -E copy "${from}/${file}" "${ANYWARP_STAGE}/${to}/${file}"
      DEPENDS "${from}/${file}"
      COMMENT "Copying ${to}/${file}"
      VERBATIM)
    set_property(GLOBAL APPEND PROPERTY anywarp_staged "${ANYWARP_STAGE}/${to}/${file}")
  endforeach()
endfunction()

# Ships a shared library that users may not have, under the name that the loader asks for, which goes into `result`.
function(anywarp_bundle library result)
  file(REAL_PATH "${library}" real)
  execute_process(COMMAND "${CMAKE_READELF}" -d "${real}" OUTPUT_VARIABLE dynamic COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "SONAME[^[]*\\[([^]]*)\\]" ignored "${dynamic}")
  configure_file("${real}" "${ANYWARP_STAGE}/lib/${CMAKE_MATCH_1}" COPYONLY)
  set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

# Call last. The stamp's time is part of every cache key, so results made with other headers are not used.
function(anywarp_finish_stage)
  get_property(staged GLOBAL PROPERTY anywarp_staged)
  add_custom_command(
    OUTPUT "${ANYWARP_STAGE}/share/stamp"
    COMMAND "${CMAKE_COMMAND}" -E touch "${ANYWARP_STAGE}/share/stamp"
    DEPENDS ${staged}
    VERBATIM)
  add_custom_target(anywarp_files ALL DEPENDS "${ANYWARP_STAGE}/share/stamp")
  install(DIRECTORY "${ANYWARP_STAGE}/" DESTINATION . USE_SOURCE_PERMISSIONS MESSAGE_NEVER PATTERN "tests" EXCLUDE)
endfunction()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE anywarp)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${ANYWARP_STAGE}" INSTALL_RPATH "$ORIGIN/lib")

if(ANYWARP_PORTABLE)
  file(GLOB licence "${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/*")
  install(FILES ${licence} DESTINATION share/licences/nanobind)
endif()
if(SKBUILD)
  add_custom_command(TARGET _core POST_BUILD VERBATIM COMMAND "${Python_EXECUTABLE}" -B
                     "${PROJECT_SOURCE_DIR}/scripts/write_stubs.py" "${ANYWARP_STAGE}")
endif()

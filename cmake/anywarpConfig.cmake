# What find_package(anywarp) reads: the library anywarp::anywarp, and the program anywarp::nvcc.
get_filename_component(anywarp_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET anywarp::anywarp)
  add_library(anywarp::anywarp SHARED IMPORTED)
  set_target_properties(
    anywarp::anywarp
    PROPERTIES IMPORTED_LOCATION "${anywarp_PREFIX}/lib/libanywarp.so"
               IMPORTED_SONAME libanywarp.so
               INTERFACE_INCLUDE_DIRECTORIES "${anywarp_PREFIX}/include"
               INTERFACE_COMPILE_FEATURES cxx_std_20)
  add_executable(anywarp::nvcc IMPORTED)
  set_target_properties(anywarp::nvcc PROPERTIES IMPORTED_LOCATION "${anywarp_PREFIX}/bin/anywarp-nvcc")
endif()

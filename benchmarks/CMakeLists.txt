find_package(OpenCL REQUIRED)
find_package(OpenMP REQUIRED)
add_executable(time_kernels kernels/main.cpp kernels/opencl_trial.cpp kernels/workloads.cpp)
target_link_libraries(time_kernels PRIVATE anywarp OpenCL::OpenCL OpenMP::OpenMP_CXX)
# The plain loops get all that the compiler can do for this processor.
set_property(SOURCE kernels/workloads.cpp PROPERTY COMPILE_OPTIONS -O3 -march=native -fno-math-errno)

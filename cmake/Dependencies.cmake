set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
find_package(GTest REQUIRED)
find_library(YAML_CPP libyaml-cpp.a REQUIRED)  # Static, since it is part of `base`, which static programs link.
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
# Only Unix sockets are spoken to, so gRPC's TLS and xDS halves are left out.
pkg_check_modules(Grpc REQUIRED IMPORTED_TARGET grpc++_unsecure protobuf-lite)
pkg_check_modules(Httplib REQUIRED IMPORTED_TARGET cpp-httplib)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_PLUGIN grpc_cpp_plugin REQUIRED)

find_path(CUDA_HEADERS nvml.h PATHS /usr/local/cuda/include DOC "The folder with nvml.h and cuda.h" REQUIRED)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${CUDA_HEADERS})

cmake_minimum_required(VERSION 3.25)
project(Greenlight VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# Designated initialisers leave fields at their defaults on purpose. GCC 12's -Wrestrict misfires inside std::string,
# and clang finds libstdc++ 12's own stable_sort deprecated.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<IF:$<CXX_COMPILER_ID:GNU>,-Wno-restrict,-Wno-deprecated-declarations>
                    -fstack-protector-strong -ffunction-sections -fdata-sections -fno-semantic-interposition)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-Wl,--gc-sections,--as-needed,-z,relro,-z,now)

include(cmake/Dependencies.cmake)
include(cmake/Helpers.cmake)

add_subdirectory(src)
add_subdirectory(sim EXCLUDE_FROM_ALL)
add_subdirectory(tests EXCLUDE_FROM_ALL)

add_executable(bench-allocation EXCLUDE_FROM_ALL bench/allocation.cpp)
target_link_libraries(bench-allocation PRIVATE plugin)
add_executable(bench-fleet EXCLUDE_FROM_ALL bench/fleet.cpp)
target_link_libraries(bench-fleet PRIVATE fleet)

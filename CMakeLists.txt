# The PC build: the core and its PC port as one shared library, with bindings for Python.
cmake_minimum_required(VERSION 3.20)
project(qapla C)

option(QAPLA_STRICT "Treat warnings as errors" OFF)
option(QAPLA_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
set(QAPLA_IMAGES "" CACHE PATH "A folder of firmware images, to install beside the library")

include(device/core/sources.cmake)
file(GLOB_RECURSE HOST_SOURCES device/host/*.c)
file(GLOB_RECURSE HEADERS device/core/*.h device/host/*.h)
find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(${QAPLA_WARNINGS} -Wpedantic -fno-math-errno)
if(QAPLA_STRICT)
  add_compile_options(-Werror)
endif()
if(QAPLA_SANITIZE)
  add_compile_options(-g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
add_subdirectory(device/core/nn)

# The engine's objects, since a link with its archive would drop what only Python calls.
add_library(qapla MODULE ${QAPLA_CORE_SOURCES} ${HOST_SOURCES} $<TARGET_OBJECTS:qapla_nn>)
set_target_properties(qapla PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF PREFIX lib SUFFIX .so)
# The learners call small functions in other files for every bin of a spectrum.
include(CheckIPOSupported)
check_ipo_supported(RESULT CAN_INLINE_ACROSS_FILES)
set_target_properties(qapla PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${CAN_INLINE_ACROSS_FILES})
target_compile_options(qapla PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-semantic-interposition>)
target_include_directories(qapla PRIVATE device/core device)
target_link_libraries(qapla PRIVATE qapla::nn Threads::Threads)

add_custom_command(
  OUTPUT _bindings.py
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/device/host/make_bindings.py ${CMAKE_C_COMPILER} _bindings.py
  DEPENDS device/host/make_bindings.py ${HEADERS})
add_custom_target(bindings ALL DEPENDS _bindings.py)

install(TARGETS qapla DESTINATION qapla_device)
install(FILES ${PROJECT_BINARY_DIR}/_bindings.py DESTINATION qapla_device)
if(QAPLA_IMAGES)
  file(GLOB IMAGES ${QAPLA_IMAGES}/qapla-*.bin)
  install(FILES ${IMAGES} DESTINATION qapla_device/images)
endif()

# Runs fpconform's C harness on a backend, as CTest tests.
cmake_minimum_required(VERSION 3.20)
project(narrow_float_conformance C)
enable_testing()

set(BACKEND ${CMAKE_CURRENT_SOURCE_DIR}/../c/backend.c CACHE FILEPATH "The backend's source")
set(SUITE ${CMAKE_CURRENT_BINARY_DIR}/conformance)
find_program(FPCONFORM fpconform REQUIRED)
find_program(GNU_MAKE NAMES gmake make REQUIRED)

add_test(NAME generate COMMAND ${FPCONFORM} generate --op truncf --src f16 --emit c -o ${SUITE})
set_tests_properties(generate PROPERTIES FIXTURES_SETUP suite)

foreach(goal check sweep)
  add_test(NAME ${goal} COMMAND ${GNU_MAKE} -C ${SUITE}/c ${goal}
           BACKEND=${BACKEND} CC=${CMAKE_C_COMPILER} BUILD=build-${goal})
  set_tests_properties(${goal} PROPERTIES FIXTURES_REQUIRED suite)
endforeach()

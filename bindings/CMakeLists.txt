find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy
  ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS *.cpp)
if(SKBUILD_SABI_VERSION)
  # One wheel for every Python: nanobind-backend holds the part that depends on the version.
  set(module_arguments
    BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION ${SKBUILD_SABI_VERSION} NOMINSIZE
    ${binding_sources})
else()
  nanobind_build_library(nanobind-static AS_SYSINCLUDE)
  add_library(hornbeam_bindings OBJECT ${binding_sources})
  target_link_libraries(hornbeam_bindings PRIVATE nanobind-static hornbeam_options)
  target_include_directories(hornbeam_bindings SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
  set(module_arguments NB_STATIC $<TARGET_OBJECTS:hornbeam_bindings>)
endif()

set(package_source "${PROJECT_SOURCE_DIR}/python/hornbeam")
file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE "${package_source}"
  "${package_source}/*.py" "${package_source}/*.pyi" "${package_source}/py.typed")

# Links the bindings to an engine, beside links to the Python sources, so that
# PYTHONPATH=<build>/<folder> imports the result without installing it.
function(add_extension target engine folder)
  set(package "${PROJECT_BINARY_DIR}/${folder}/hornbeam")
  nanobind_add_module(${target} ${module_arguments})
  target_link_libraries(${target} PRIVATE ${engine})
  target_include_directories(${target} SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")
  foreach(name IN LISTS package_files)
    cmake_path(GET name PARENT_PATH subpackage)
    file(MAKE_DIRECTORY "${package}/${subpackage}")
    file(CREATE_LINK "${package_source}/${name}" "${package}/${name}" SYMBOLIC COPY_ON_ERROR)
  endforeach()
endfunction()

add_extension(_core hornbeam_engine python)
install(TARGETS _core LIBRARY DESTINATION hornbeam COMPONENT python)

if(TARGET hornbeam_emulated)
  add_extension(_core_emulated hornbeam_emulated python-emulated)
endif()

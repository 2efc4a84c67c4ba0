include(CheckCXXSourceRuns)

# Replaces "all" by every instruction set of the platform, among which the Python package chooses at
# import, and "native" by the fastest that the building machine runs.
function(filbert_resolve_isas variable)
  if(NOT ${variable} MATCHES "^(all|native)$")
    return()
  endif()
  set(isas baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
    if(${variable} STREQUAL "all")
      set(isas baseline avx2)
    elseif(NOT CMAKE_CROSSCOMPILING)
      check_cxx_source_runs([[
        int main() { return !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")); }
      ]] FILBERT_HOST_HAS_AVX2)
      if(FILBERT_HOST_HAS_AVX2)
        set(isas avx2)
      endif()
    endif()
  endif()
  set(${variable} ${isas} PARENT_SCOPE)
endfunction()

function(filbert_use_isa target isa)
  if(isa STREQUAL "avx2")
    target_compile_options(${target} PRIVATE "$<IF:$<BOOL:${MSVC}>,/arch:AVX2,-mavx2;-mfma>")
  elseif(NOT isa STREQUAL "baseline")
    message(FATAL_ERROR "FILBERT_ISAS takes all, native, or a list of baseline and avx2, not ${isa}.")
  endif()
endfunction()

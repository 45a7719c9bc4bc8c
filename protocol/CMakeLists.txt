# Linked into the LLDB plugin too, so it uses the standard library alone.
add_library(symres_protocol STATIC channel.cpp)
target_link_libraries(symres_protocol PUBLIC symres_warnings)
set_target_properties(symres_protocol PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden SYMRES_VISIBLE_FOLDERS protocol)

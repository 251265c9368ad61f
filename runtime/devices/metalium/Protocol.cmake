# Generates protocol_generated.h in `folder`, beside the schema's own headers.
function(tilewright_metalium_protocol folder)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_custom_command(OUTPUT ${folder}/protocol_generated.h
    COMMAND ${FLATC} --cpp --cpp-std c++17 --scoped-enums --gen-object-api
            -I ${here}/../../../schema --include-prefix schema -o ${folder}
            ${here}/protocol.fbs
    DEPENDS ${here}/protocol.fbs ${here}/../../../schema/program.fbs)
endfunction()

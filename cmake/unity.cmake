# `cmake --install BUILD --component unity --prefix PROJECT` gives a Unity project what the package in
# integrations/unity needs. Unity follows no links, and packs a file as it is only if its name ends in .bytes.
set(ARDY_UNITY_MODEL ${PROJECT_SOURCE_DIR}/python/ardy_rt/default_model
    CACHE PATH "The model folder that the component `unity` installs")
set(only_for_unity COMPONENT unity EXCLUDE_FROM_ALL)

install(PROGRAMS $<TARGET_FILE:ardy_rt> DESTINATION Assets/Ardy/Plugins ${only_for_unity}
        RENAME $<TARGET_FILE_PREFIX:ardy_rt>ardy_rt${CMAKE_SHARED_LIBRARY_SUFFIX})
install(FILES LICENSE NOTICE DESTINATION Assets/Ardy ${only_for_unity})
file(GLOB model_files RELATIVE ${ARDY_UNITY_MODEL} ${ARDY_UNITY_MODEL}/*.safetensors)
foreach(name manifest.json ${model_files})
  install(FILES ${ARDY_UNITY_MODEL}/${name} DESTINATION Assets/Ardy/Resources/ArdyModel ${only_for_unity}
          RENAME ${name}.bytes)
endforeach()

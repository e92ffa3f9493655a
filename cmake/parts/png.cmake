# The labels of `export --to png` are set in a font that is built into the library. Few clusters
# have the font or stb, so the source archive brings both in vendor/.
find_path(STB_INCLUDE_DIR stb_truetype.h REQUIRED HINTS ${PROJECT_SOURCE_DIR}/vendor
          PATH_SUFFIXES stb NO_CMAKE_FIND_ROOT_PATH)
target_include_directories(rankscope_objects SYSTEM PRIVATE ${STB_INCLUDE_DIR})
find_file(RANKSCOPE_FONT DejaVuSans.ttf REQUIRED HINTS ${PROJECT_SOURCE_DIR}/vendor
          PATHS /usr/share/fonts ${CMAKE_PREFIX_PATH}
          PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts truetype TTF fonts share/fonts
          NO_CMAKE_FIND_ROOT_PATH
          DOC "The TrueType font for PNG pictures")
set_source_files_properties(src/export/canvas.c PROPERTIES
                            COMPILE_DEFINITIONS "RKS_FONT_FILE=\"${RANKSCOPE_FONT}\""
                            OBJECT_DEPENDS ${RANKSCOPE_FONT})

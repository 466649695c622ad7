# Joins the web page's HTML, style sheets and scripts, and writes as C the text before and after its data.
#   cmake -DPAGE=page.html -DOUTPUT=page_text.c -P embed-page.cmake
get_filename_component(folder ${PAGE} DIRECTORY)
file(READ ${PAGE} page)

function(inline_files pattern tag)
  while(page MATCHES "${pattern}")
    file(READ ${folder}/${CMAKE_MATCH_1} text)
    string(REPLACE "${CMAKE_MATCH_0}" "<${tag}>\n${text}</${tag}>" page "${page}")
  endwhile()
  set(page "${page}" PARENT_SCOPE)
endfunction()

function(define_text name text)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  file(APPEND ${OUTPUT} "const char ${name}[] = \"${bytes}\";\n")
endfunction()

inline_files("<link rel=\"stylesheet\" href=\"([a-z_.]+)\">" style)
inline_files("<script src=\"([a-z_.]+)\"></script>" script)
string(REGEX MATCH "^(.*>)PROFILE(<.*)$" found "${page}")
set(before "${CMAKE_MATCH_1}")
set(after "${CMAKE_MATCH_2}")
file(WRITE ${OUTPUT} "#include \"export/html/page_text.h\"\n")
define_text(page_before_data "${before}")
define_text(page_after_data "${after}")
